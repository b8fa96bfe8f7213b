import { MOST_ORIGINS } from "@/db/common/copies";
import type { Connection } from "@/db/connection";
import { getOrCreate, groupBy } from "@/lib/collections";
import type { Place } from "@/lib/ingest/file-report";
import type { Origin } from "@/lib/query/usage-store";
import { type Copy, overlaid } from "@/lib/usage/copy";

/** The migration from format 1 makes blocks of the same size. */
const BLOCK_SIZE = 64;

const blockOf = (copyId: number) => Math.floor(copyId / BLOCK_SIZE);

/** SQL for the ids of the copies that some passes hold. Its parameter is a JSON list of those. */
export const COPIES_OF_PASSES = `select block * ${BLOCK_SIZE} + line.key from json_each(?) pass
  cross join holdings on pass_id = pass.value cross join json_each(lines) line`;

export interface Held extends Place {
  copyId: number;
  /** As JSON. */
  defaults: string | undefined;
}

export function addHoldings(connection: Connection, passId: number, held: Held[]) {
  const insert = connection.statement(
    "insert into holdings (pass_id, block, entry, defaults, lines) values (?, ?, ?, ?, ?)",
  );
  for (const same of groupBy(
    held,
    ({ copyId, entry, defaults }) => `${blockOf(copyId)} ${defaults} ${entry}`,
  ).values()) {
    const lines: Record<number, number | null> = {};
    for (const { copyId, line } of same) lines[copyId % BLOCK_SIZE] ??= line;
    const [{ copyId, entry, defaults }] = same;
    insert.run(passId, blockOf(copyId), entry ?? null, defaults ?? null, JSON.stringify(lines));
  }
}

export function isHeld(connection: Connection, copyId: number): boolean {
  const holder = connection.statement("select 1 from holdings where block = ? and json_type(lines, ?) is not null");
  return holder.get(blockOf(copyId), `$.${copyId % BLOCK_SIZE}`) !== undefined;
}

export function originsOf(connection: Connection, copyIds: number[]): Origin[] {
  return connection
    .statement(`select import_id, via, started_at as imported_at, passes.name || coalesce('/' || entry, '') as file, min(line.value) as line
      from json_each(?) copy cross join holdings on block = copy.value / ${BLOCK_SIZE}
      cross join json_each(lines) line on line.key + 0 = copy.value % ${BLOCK_SIZE}
      join passes on passes.id = holdings.pass_id join import_passes on import_passes.pass_id = passes.id join imports on imports.id = import_id
      group by import_id, file order by import_id, file limit ${MOST_ORIGINS}`)
    .all(JSON.stringify(copyIds)) as Origin[];
}

const NONE: Copy["defaults"] = [];

/** Finds what the imports that hold a copy were told. It remembers what it read, so make a new one after a change. */
export function defaultsFinder(connection: Connection): (copyId: number) => Copy["defaults"] {
  const anyHasDefaults = connection
    .statement(
      "select exists (select 1 from import_passes where defaults is not null) or exists (select 1 from holdings where defaults is not null)",
    )
    .pluck()
    .get();
  if (!anyHasDefaults) return () => NONE;
  const select = connection.statement(`select lines, holdings.defaults, import_passes.defaults, max(rank)
    from holdings join import_passes using (pass_id)
    where block = ? and coalesce(holdings.defaults, import_passes.defaults) is not null group by holdings.id, import_passes.defaults`);
  const parsed = (json: string | null) => (json ? JSON.parse(json) : undefined);
  const blocks = new Map<number, { lines: object; defaults: Copy["defaults"][number] }[]>();
  return (copyId) =>
    getOrCreate(blocks, blockOf(copyId), () =>
      (select.raw().all(blockOf(copyId)) as [string, string | null, string | null, number][]).map(
        ([lines, senders, imports, rank]) => ({
          lines: JSON.parse(lines),
          defaults: { rank, values: overlaid(parsed(senders), parsed(imports)) ?? {} },
        }),
      ),
    ).flatMap(({ lines, defaults }) => (copyId % BLOCK_SIZE in lines ? defaults : []));
}

/** The logged id of the newest response in the latest of an import's passes that holds one. */
export function lastResponseOf(connection: Connection, importId: number): string | undefined {
  return connection
    .statement(`select body ->> 'id' from import_passes cross join holdings using (pass_id) cross join json_each(lines) line
      cross join copies on copies.id = block * ${BLOCK_SIZE} + line.key
      where import_id = ? and response is not null order by import_passes.pass_id desc, copies.id desc limit 1`)
    .pluck()
    .get(importId) as string | undefined;
}
