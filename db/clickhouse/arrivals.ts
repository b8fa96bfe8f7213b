import { setImmediate } from "node:timers/promises";
import { asStored } from "@/db/common/copies";
import type { FilePart } from "@/lib/ingest/types";
import { overlaid } from "@/lib/usage/copy";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { ImportDefaults } from "@/lib/usage/record";
import type { Group, Holding } from "./copies/groups";
import { joinedAmong } from "./copies/linking";
import { Describer } from "./derived/describer";
import { packGroup } from "./derived/packed";
import type { Write } from "./write";

/** So few that the write under way is not kept waiting for its next step. */
const COPIES_BETWEEN_PAUSES = 100;

/**
 * The copies of the next write, derived while ClickHouse takes the one before. Most groups are wholly new, and one
 * that turns out to meet a stored group is derived again. Ids count from 1, and a pass goes by its file's serial,
 * until `numbered` gives the real ones.
 */
export class Arrivals {
  readonly describer = new Describer();
  private groups: Group[] = [];
  private count = 0;

  private constructor(
    readonly parts: FilePart[],
    readonly forgotten: Forgotten,
  ) {}

  static async of(parts: FilePart[], defaults: ImportDefaults | undefined, forgotten: Forgotten) {
    const arrivals = new Arrivals(parts, forgotten);
    arrivals.groups = joinedAmong(arrivals.apart(defaults));
    let sincePause = 0;
    for (const group of arrivals.groups) {
      group.packed = packGroup(group, arrivals.describer);
      sincePause += group.copies.length;
      if (sincePause < COPIES_BETWEEN_PAUSES) continue;
      sincePause = 0;
      await setImmediate();
    }
    return arrivals;
  }

  numbered(write: Write, passIdsBySerial: Map<number, number>): Group[] {
    const offset = write.nextId(this.count) - this.count;
    for (const group of this.groups) {
      group.id += offset;
      for (const copy of group.copies) {
        copy.id += offset;
        if (copy.response) copy.response += offset;
        for (const holding of copy.holdings) holding[0] = passIdsBySerial.get(holding[0]) as number;
      }
    }
    return this.groups;
  }

  /** Each copy as a group of its own. Only this import holds them, so the rank of its defaults does not matter. */
  private apart(importDefaults: ImportDefaults | undefined): Group[] {
    const { forgotten } = this;
    return this.parts.flatMap(({ serial, copies }) =>
      copies.map((logged): Group => {
        const id = ++this.count;
        const { record, body, given } = asStored(logged, forgotten);
        const entry = logged.entry && forgotten.scrubbed(logged.entry);
        const holding: Holding = entry || given ? [serial, logged.line, entry, given] : [serial, logged.line];
        const values = forgotten.masked(overlaid(given, importDefaults));
        const defaults = values ? [{ rank: 0, values }] : [];
        return { id, copies: [{ id, record, body, response: 0, holdings: [holding], defaults }], dropped: [] };
      }),
    );
  }
}
