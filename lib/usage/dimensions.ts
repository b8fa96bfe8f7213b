import type { Grain } from "@/lib/calendar";
import { isUnmetered, type Labels, type Names, ROLES, type RowKind, type Setup, SOURCES } from "./row";

type Value = string | number | null | undefined;

interface Traits {
  /** All that it can be, where that is fixed. */
  values?: readonly string[];
  isModel?: true;
  /** Reports select and group by it, but users are not offered it. */
  internal?: true;
}

/**
 * `on` says which part of a row holds the value, which is all that a store needs to filter and group by it. The team
 * is on "rules": it follows from a row's names and time, by the rules that come with each query.
 */
export type Dimension = Traits &
  (
    | { on: "kind"; of(kind: RowKind): Value }
    | { on: "setup"; of(setup: Setup): Value }
    | { on: "names" }
    | { on: "rules" }
    | { on: "time"; grain: Grain | "hour" }
    | { on: "conversation" }
  );

/** Every way to filter and group. An entry on "names" is also a field of the record, merged like any other. */
const DIMENSIONS = {
  team: { on: "rules" },
  project: { on: "names" },
  user: { on: "names" },
  source: { on: "setup", of: (setup: Setup) => setup.source, values: SOURCES },
  executor_model: { on: "setup", of: (setup: Setup) => setup.executor, isModel: true },
  advisor_model: { on: "setup", of: (setup: Setup) => setup.advisor, isModel: true },
  model: { on: "kind", of: (kind: RowKind) => kind.model, isModel: true },
  role: { on: "kind", of: (kind: RowKind) => kind.role, values: ROLES },
  branch: { on: "names" },
  agent: { on: "setup", of: (setup: Setup) => (setup.subagent ? "subagent" : "main"), values: ["main", "subagent"] },
  agent_type: { on: "names" },
  skill: { on: "names" },
  effort: { on: "names" },
  hour: { on: "time", grain: "hour" },
  day: { on: "time", grain: "day" },
  week: { on: "time", grain: "week" },
  month: { on: "time", grain: "month" },
  conversation: { on: "conversation" },
  error_code: { on: "kind", of: (kind: RowKind) => kind.errorCode, internal: true },
  cap: { on: "kind", of: (kind: RowKind) => kind.cap, internal: true },
  unmetered: { on: "kind", of: (kind: RowKind) => (isUnmetered(kind) ? "yes" : null), internal: true },
  enforced: { on: "setup", of: (setup: Setup) => setup.enforced, internal: true },
  requested_cap: { on: "setup", of: ({ options }: Setup) => options && (options.max_tokens ?? "none"), internal: true },
} as const;

type Table = typeof DIMENSIONS;
export type LoggedLabel = { [Name in keyof Table]: Table[Name]["on"] extends "names" ? Name : never }[keyof Table];
export type LoggedLabels = { [Name in LoggedLabel]?: string };

const TABLE = new Map<string, Dimension>(Object.entries(DIMENSIONS));
const TAG: Dimension = { on: "names" };
const TAG_PREFIX = "tag:";
/** A row keeps the marker of a forgotten value under a dimension of its own, so that a team's rule still finds it. */
const FORGOTTEN: Dimension = { on: "names", internal: true };
const FORGOTTEN_PREFIX = "forgotten:";

/** Opens the marker of a forgotten value. Readers refuse a label with this sign, so no logged value looks like one. */
export const MARKER = "\uFFFD";

export const tagNamed = (key: string) => TAG_PREFIX + key;

/** Where a log names the team. */
export const TEAM_TAG = tagNamed("team");

export const forgottenUnder = (label: string) => FORGOTTEN_PREFIX + label;

export const isForgotten = (name: string) => name.startsWith(FORGOTTEN_PREFIX);

/** The dimension itself, or the one whose forgotten values it holds. */
export const labelOf = (name: string) => (isForgotten(name) ? name.slice(FORGOTTEN_PREFIX.length) : name);

const namesWhere = (matches: (dimension: Dimension) => boolean) =>
  [...TABLE].filter(([, dimension]) => matches(dimension)).map(([name]) => name);

export const LOGGED_LABELS = namesWhere(({ on }) => on === "names") as LoggedLabel[];

export const DIMENSION_NAMES = [...namesWhere(({ internal }) => !internal), `${TAG_PREFIX}KEY`];

export const isTag = (name: string) => name.startsWith(TAG_PREFIX) && name !== TAG_PREFIX;

/** The labels that can say who or what, inside a team, stands behind some spend. */
export const isPersonOrTag = (name: string) => name === "user" || (isTag(name) && name !== TEAM_TAG);

export const dimensionNamed = (name: string): Dimension | undefined =>
  isTag(name) ? TAG : isForgotten(name) ? FORGOTTEN : TABLE.get(name);

/** For a name that has been checked already. */
export const dimensionOf = (name: string) => dimensionNamed(name) as Dimension;

const textOf = (value: Value) => (value === null || value === undefined ? null : String(value));

export function nameIn(names: Names, dimension: string): string | undefined {
  if (isForgotten(dimension)) return names.forgotten?.[labelOf(dimension)];
  if (!isTag(dimension)) return names[dimension as LoggedLabel];
  const key = dimension.slice(TAG_PREFIX.length);
  return names.tags && Object.hasOwn(names.tags, key) ? names.tags[key] : undefined;
}

/** A row's value as logged. Null where it has none, and for times, teams and conversations, which rows do not hold. */
export function valueIn(row: { labels: Labels; kind: RowKind }, name: string): string | null {
  const dimension = dimensionOf(name);
  if (dimension.on === "kind") return textOf(dimension.of(row.kind));
  if (dimension.on === "setup") return textOf(dimension.of(row.labels));
  return dimension.on === "names" ? textOf(nameIn(row.labels, name)) : null;
}

export type DimensionValue = [dimension: string, value: string];

/** Every value that a kind or a setup has. */
export function valuesOn<Part extends "kind" | "setup">(part: Part, holder: Part extends "kind" ? RowKind : Setup) {
  const values: DimensionValue[] = [];
  for (const [name, dimension] of TABLE) {
    const value = dimension.on === part && "of" in dimension ? textOf(dimension.of(holder as never)) : null;
    if (value !== null) values.push([name, value]);
  }
  return values;
}

export function valuesOfNames(names: Names): DimensionValue[] {
  const values: DimensionValue[] = [];
  for (const label of LOGGED_LABELS) if (names[label]) values.push([label, names[label]]);
  for (const [key, value] of Object.entries(names.tags ?? {})) values.push([tagNamed(key), value]);
  for (const [label, marker] of Object.entries(names.forgotten ?? {})) values.push([forgottenUnder(label), marker]);
  return values;
}

export function namesFrom(values: DimensionValue[]): Names {
  const tags = values.filter(([name]) => isTag(name)).map(([name, value]) => [name.slice(TAG_PREFIX.length), value]);
  const names: Names = Object.fromEntries(values.filter(([name]) => !isTag(name) && !isForgotten(name)));
  const markers = values.filter(([name]) => isForgotten(name)).map(([name, marker]) => [labelOf(name), marker]);
  if (tags.length > 0) names.tags = Object.fromEntries(tags);
  if (markers.length > 0) names.forgotten = Object.fromEntries(markers);
  return names;
}
