import type { PackedGroup } from "@/db/clickhouse/derived/packed";
import { numbers } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import { groupBy } from "@/lib/collections";
import { type Copy, overlaid } from "@/lib/usage/copy";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { ImportDefaults } from "@/lib/usage/record";
import { recordIn } from "@/lib/usage/record-body";
import { type Pass, passesNumbered } from "./passes";

/** Where a pass had a copy: `entry` is the file inside an archive, and `given` what its sender was told. */
export type Holding = [passId: number, line: number | null, entry?: string | null, given?: ImportDefaults];

export interface HeldCopy extends Copy {
  id: number;
  /** The record, as `bodyOf` writes it. */
  body: string;
  holdings: Holding[];
  /** The id of the first copy of its response, or 0 where it is of none. */
  response: number;
  /** Its row in ClickHouse, where it has one. */
  stored?: { groupId: number; response: number; holdings: string; body: string };
}

/** Copies that are derived together. A group is named after its first copy, and may outlive it. */
export interface Group {
  id: number;
  copies: HeldCopy[];
  /** The stored copies that are to go. */
  dropped: HeldCopy[];
  /** Present where it was derived ahead of its write, and has not joined another since. */
  packed?: PackedGroup;
}

/** SQL for the copies that one of some passes holds. The first part lets an index skip all that is older. */
export const isHeldBySql = (passIds: number[]) =>
  `arrayMax(pass_ids) >= ${passIds.reduce((a, b) => Math.min(a, b), Number.MAX_SAFE_INTEGER)}
  and arrayExists(pass_id -> pass_id in ${numbers(passIds)}, pass_ids)`;

/** Their copies come without defaults, which `giveDefaults` adds. */
export async function loadGroups(server: Server, ids: number[]): Promise<Group[]> {
  if (ids.length === 0) return [];
  const rows = await server.select<[groupId: number, id: number, response: number, holdings: string, body: string]>(
    `select group_id, id, response, holdings, body from copies final where group_id in ${numbers(ids)} order by group_id, id`,
  );
  return [...groupBy(rows, ([groupId]) => groupId)].map(([groupId, own]) => ({
    id: groupId,
    dropped: [],
    copies: own.map(([, id, response, holdings, body]) => ({
      id,
      body,
      response,
      record: recordIn(body),
      holdings: JSON.parse(holdings),
      defaults: [],
      stored: { groupId, response, holdings, body },
    })),
  }));
}

/** Which imports hold each pass, and so what the copies in it were told. */
export class Holders {
  private readonly byPass = new Map<number, Pass[]>();

  /** `unsent` are those of the write under way, and `without` is an import that is being removed. */
  constructor(
    private readonly server: Server,
    private readonly forgotten: Forgotten,
    private readonly changes: { unsent?: Pass[]; without?: number } = {},
  ) {}

  of(passId: number): Pass[] {
    return this.byPass.get(passId) ?? [];
  }

  async giveDefaults(copies: HeldCopy[]) {
    const ids = new Set<number>();
    for (const { holdings } of copies) for (const [id] of holdings) if (!this.byPass.has(id)) ids.add(id);
    const { unsent = [], without } = this.changes;
    const own = unsent.filter(({ id }) => ids.has(id));
    // No other import can know of a pass that has not been read to its end.
    for (const { id } of own) ids.delete(id);
    const passes = [...own, ...(await passesNumbered(this.server, ids))].filter(({ importId }) => importId !== without);
    for (const [id, holders] of groupBy(passes, (pass) => pass.id)) this.byPass.set(id, holders);
    for (const copy of copies) copy.defaults = this.defaultsOf(copy);
  }

  private defaultsOf({ holdings }: HeldCopy): Copy["defaults"] {
    const all: Copy["defaults"] = [];
    for (const [passId, , , given] of holdings) {
      for (const { rank, defaults } of this.of(passId)) {
        const values = this.forgotten.masked(overlaid(given, defaults));
        if (values) all.push({ rank, values });
      }
    }
    return all;
  }
}
