import { MOST_ORIGINS } from "@/db/common/copies";
import type { Connection } from "@/db/connection";
import { getOrCreate, groupBy } from "@/lib/collections";
import type { Place } from "@/lib/ingest/file-report";
import type { Origin } from "@/lib/query/usage-store";
import { type Copy, overlaid } from "@/lib/usage/copy";
import { RUN_OPENING, recordIn } from "@/lib/usage/record-body";

/** The migration from format 1 makes blocks of the same size. */
const BLOCK_SIZE = 64;

const blockOf = (copyId: number) => Math.floor(copyId / BLOCK_SIZE);

/** SQL for the ids of the copies that some passes hold. Its parameter is a JSON list of those. */
export const COPIES_OF_PASSES = `select block * ${BLOCK_SIZE} + line.key from json_each(?) pass
  cross join holdings on pass_id = pass.value cross join json_each(lines) line`;

export interface Held extends Place {
  id: number;
  /** As JSON. */
  sendersDefaults: string | undefined;
}

export function addHoldings(connection: Connection, passId: number, held: Held[]) {
  const insert = connection.statement(
    "insert into holdings (pass_id, block, entry, defaults, lines) values (?, ?, ?, ?, ?)",
  );
  const holdingOf = ({ id, entry, sendersDefaults }: Held) =>
    entry || sendersDefaults ? `${blockOf(id)} ${sendersDefaults} ${entry}` : blockOf(id);
  for (const same of groupBy(held, holdingOf).values()) {
    const lines: Record<number, number | null> = {};
    for (const { id, line } of same) lines[id % BLOCK_SIZE] ??= line;
    const [{ id, entry, sendersDefaults }] = same;
    insert.run(passId, blockOf(id), entry ?? null, sendersDefaults ?? null, JSON.stringify(lines));
  }
}

export function isHeld(connection: Connection, copyId: number): boolean {
  const holder = connection.statement("select 1 from holdings where block = ? and json_type(lines, ?) is not null");
  return holder.get(blockOf(copyId), `$.${copyId % BLOCK_SIZE}`) !== undefined;
}

/**
 * How many responses and runs some passes hold. Nearly every copy is the first of a response, so only the others are
 * read. That keeps an import of unchanged files quick.
 */
export function countHeld(connection: Connection, passIds: number[]): [responses: number, runs: number] {
  const lastId = connection.statement("select coalesce(max(id), 0) from copies").pluck().get() as number;
  const isCounted = new Uint8Array(lastId + 1);
  const blocks = new Set<number>();
  let [responses, runs] = [0, 0];
  function count(id: number, counts: 0 | 1) {
    responses += counts - (isCounted[id] as number);
    isCounted[id] = counts;
  }
  const holdings = connection.statement("select block, lines from json_each(?) cross join holdings on pass_id = value");
  for (const [block, lines] of holdings.raw().iterate(JSON.stringify(passIds)) as Iterable<[number, string]>) {
    blocks.add(block);
    for (const place of Object.keys(JSON.parse(lines))) count(block * BLOCK_SIZE + Number(place), 1);
  }
  const others = connection
    .statement(`select copies.id, response, response is null and body like '${RUN_OPENING}%' from json_each(?)
      cross join copies indexed by copies_not_first on copies.id between value * ${BLOCK_SIZE} and (value + 1) * ${BLOCK_SIZE} - 1
      where response is not copies.id order by copies.id`)
    .raw()
    .iterate(JSON.stringify([...blocks])) as Iterable<[id: number, response: number | null, isRun: 0 | 1]>;
  // A response's first copy has the lowest id, so in this order none is taken off after it has been put on.
  for (const [id, response, isRun] of others) {
    if (!isCounted[id]) continue;
    count(id, 0);
    if (response !== null) count(response, 1);
    runs += isRun;
  }
  return [responses, runs];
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
  const body = connection
    .statement(`select body from import_passes cross join holdings using (pass_id) cross join json_each(lines) line
      cross join copies on copies.id = block * ${BLOCK_SIZE} + line.key
      where import_id = ? and response is not null order by import_passes.pass_id desc, copies.id desc limit 1`)
    .pluck()
    .get(importId) as string | undefined;
  return body && recordIn(body).id;
}

/** Every pass that held one of some copies, and where. */
export function holdingsOf(connection: Connection, copyIds: number[]) {
  const wanted = new Set(copyIds);
  const all = connection
    .statement(`select block * ${BLOCK_SIZE} + line.key as copyId, pass_id as passId, line.value as line, entry, defaults
      from json_each(?) one cross join holdings on block = one.value cross join json_each(lines) line`)
    .all(JSON.stringify([...new Set(copyIds.map(blockOf))])) as {
    copyId: number;
    passId: number;
    line: number | null;
    entry: string | null;
    defaults: string | null;
  }[];
  return all.filter(({ copyId }) => wanted.has(copyId));
}
