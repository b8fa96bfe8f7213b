import { createHash } from "node:crypto";
import { getOrCreate } from "@/lib/collections";
import { isTag, LOGGED_LABELS, MARKER, tagNamed } from "./dimensions";
import type { Names } from "./row";

/** Stands for a forgotten value in the name of a file, a sender, a token or a budget. */
export const STAND_IN = "forgotten";
const WORDS_AND_SIGNS = /[\p{L}\p{M}\p{N}]+|./gsu;
/** Every run of a name's parts is hashed, so the runs may be only so long. An e-mail address has about ten. */
const LONGEST_RUN = 40;
const MARKERS_KEPT = 50_000;

/** In place of a dimension: a longer name that holds a forgotten one and is someone else's, as ann-marie is beside ann. */
export const SPARED = "spared";
/** These name a thing and not its owner, so they get an alias where a label would lose its value. */
const ALIASED = ["conversation", "score", "workspace"];

export interface ForgottenEntry {
  dimension: string;
  marker: string;
}

/**
 * The values that were forgotten, known only by their salted hashes. In a copy, a marker made from the hash takes the
 * value's place. Copies that the value told apart therefore stay apart, and no default fills the gap.
 */
export class Forgotten {
  private readonly dimensionsByMarker = new Map<string, Set<string>>();
  private readonly markers = new Map<string, string>();

  constructor(
    private readonly salt: string,
    entries: ForgottenEntry[],
  ) {
    for (const { dimension, marker } of entries)
      getOrCreate(this.dimensionsByMarker, marker, () => new Set()).add(dimension);
  }

  markerOf(value: string): string {
    if (this.markers.size >= MARKERS_KEPT) this.markers.clear();
    const hash = () => createHash("sha256").update(`${this.salt} ${value}`).digest("hex");
    return getOrCreate(this.markers, value, () => MARKER + hash().slice(0, 32));
  }

  has(dimension: string, value: string): boolean {
    return (
      this.dimensionsByMarker.size > 0 && Boolean(this.dimensionsByMarker.get(this.markerOf(value))?.has(dimension))
    );
  }

  markersOf(dimension: string): string[] {
    return [...this.dimensionsByMarker].flatMap(([marker, dimensions]) => (dimensions.has(dimension) ? marker : []));
  }

  get isEmpty() {
    return this.dimensionsByMarker.size === 0;
  }

  /** The name itself, or its alias where it is a forgotten conversation, score or workspace. */
  aliased(dimension: string, name: string): string {
    return this.has(dimension, name) ? `${STAND_IN}-${this.markerOf(name).slice(1, 13)}` : name;
  }

  /** A record or some defaults with markers in place. It is the very same object where it holds no forgotten value. */
  masked<Holder extends (Names & { token_user?: string; conversation?: string; id?: string }) | null | undefined>(
    holder: Holder,
  ): Holder {
    if (!holder || this.dimensionsByMarker.size === 0) return holder;
    let result = holder;
    for (const field of [...LOGGED_LABELS, "token_user"] as const) {
      const value = holder[field];
      if (value && this.has(field === "token_user" ? "user" : field, value))
        result = { ...result, [field]: this.markerOf(value) };
    }
    const { conversation, id } = holder;
    if (conversation && this.has("conversation", conversation)) {
      const alias = this.aliased("conversation", conversation);
      // The id that is made up for a compaction holds its session's name.
      const isMadeOfIt = id?.startsWith("compaction_");
      result = {
        ...result,
        conversation: alias,
        ...(isMadeOfIt && { id: id?.replace(conversation.slice(0, 100), alias) }),
      };
    }
    for (const [key, value] of Object.entries(holder.tags ?? {}))
      if (this.has(tagNamed(key), value)) result = { ...result, tags: { ...result.tags, [key]: this.markerOf(value) } };
    return result;
  }

  /** A name such as "files from ann-laptop", with a stand-in wherever a forgotten value is one or more whole words of it. */
  scrubbed(name: string): string {
    if (this.dimensionsByMarker.size === 0) return name;
    const parts = name.match(WORDS_AND_SIGNS) ?? [];
    const isForgotten = (text: string) => this.dimensionsByMarker.has(this.markerOf(text));
    const replaced = (text: string) => {
      const dimensions = [...(this.dimensionsByMarker.get(this.markerOf(text)) ?? [])].filter((one) => one !== SPARED);
      if (dimensions.length === 0) return text;
      return dimensions.includes("conversation") ? this.aliased("conversation", text) : STAND_IN;
    };
    let result = "";
    for (let start = 0; start < parts.length; ) {
      let end = Math.min(parts.length, start + LONGEST_RUN);
      while (end > start && !isForgotten(parts.slice(start, end).join(""))) end--;
      result += end > start ? replaced(parts.slice(start, end).join("")) : parts[start];
      start = Math.max(end, start + 1);
    }
    return result;
  }
}

export const canBeForgotten = (dimension: string) =>
  isTag(dimension) || ["user", "team", "project", "branch", ...ALIASED].includes(dimension);

/** For showing what an import was told. */
export const withoutMarkers = <Holder extends object>(holder: Holder): Holder =>
  JSON.parse(
    JSON.stringify(holder, (_, value) => (typeof value === "string" && value.startsWith(MARKER) ? undefined : value)),
  );
