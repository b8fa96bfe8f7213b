// Which copies each file read had. They are kept in blocks of neighbouring ids, which keeps a repeated import small.

import type { Connection } from "@/db/connection";
import { getOrCreate, isSameData } from "@/lib/collections";
import type { Change, Occurrence, StoredCopy } from "@/lib/ledger/store";
import { RUN_OPENING } from "@/lib/usage/record-body";
import { RowBuffer } from "./row-buffer";

/** The migration from format 1 makes blocks of the same size. */
const BLOCK_SIZE = 64;
const blockOf = (copyId: number) => Math.floor(copyId / BLOCK_SIZE);

/** SQL for the ids of the copies that meet a condition on `holdings`. */
export const copiesInBlocksSql = (condition: string) =>
  `select block * ${BLOCK_SIZE} + line.key from holdings cross join json_each(lines) line where ${condition}`;

type Key = [readId: number, block: number, entry: string | null, defaults: string | null];
const keyOf = (copyId: number, [readId, , entry, given]: Occurrence): Key => [
  readId,
  blockOf(copyId),
  entry ?? null,
  given ? JSON.stringify(given) : null,
];

/** Adds to each copy its occurrences. */
export function loadOccurrences(connection: Connection, copies: StoredCopy[]) {
  const byId = new Map(copies.map((copy) => [copy.id, copy]));
  const rows = connection
    .statement(
      "select pass_id, block, entry, defaults, lines from json_each(?) cross join holdings on block = value order by holdings.id",
    )
    .raw()
    .all(JSON.stringify([...new Set(copies.map(({ id }) => blockOf(id)))])) as [...Key, string][];
  for (const [readId, block, entry, defaults, lines] of rows) {
    for (const [place, line] of Object.entries<number | null>(JSON.parse(lines))) {
      const occurrences = byId.get(block * BLOCK_SIZE + Number(place))?.occurrences;
      occurrences?.push(
        defaults ? [readId, line, entry, JSON.parse(defaults)] : entry ? [readId, line, entry] : [readId, line],
      );
    }
  }
}

type Lines = Record<number, number | null>;
type Blocks = Map<string, { key: Key; lines: Lines }>;

export function changeOccurrences(connection: Connection, changes: Change<StoredCopy>[]) {
  const [added, removed]: [Blocks, Blocks] = [new Map(), new Map()];
  /** Notes the occurrences that one side of a copy has and the other lacks. */
  function note(blocks: Blocks, copy: StoredCopy | undefined, other: StoredCopy | undefined) {
    if (!copy) return;
    for (const one of copy.occurrences) {
      if (other?.occurrences.some((known) => isSameData(known, one))) continue;
      const key = keyOf(copy.id, one);
      getOrCreate(blocks, key.join("\0"), () => ({ key, lines: {} as Lines })).lines[copy.id % BLOCK_SIZE] = one[1];
    }
  }
  for (const { before, after } of changes) {
    note(removed, before, after);
    note(added, after, before);
  }
  // A patch with null removes that place. The read's own index would be slow, since a read can have many blocks.
  for (const { key, lines } of removed.values()) {
    const patch = JSON.stringify(Object.fromEntries(Object.keys(lines).map((place) => [place, null])));
    connection
      .statement(
        "update holdings set lines = json_patch(lines, ?) where +pass_id = ? and block = ? and entry is ? and defaults is ?",
      )
      .run(patch, ...key);
    connection.statement("delete from holdings where block = ? and lines = '{}'").run(key[1]);
  }
  const rows = new RowBuffer(connection, "holdings", ["pass_id", "block", "entry", "defaults", "lines"]);
  for (const { key, lines } of added.values()) rows.add(...key, JSON.stringify(lines));
  rows.flush();
}

/**
 * How many responses and runs some reads have. Nearly every copy is the first of a response, so only the others are
 * read. That keeps an import of unchanged files quick.
 */
export function countInReads(connection: Connection, readIds: number[]): [responses: number, runs: number] {
  const lastId = connection.statement("select coalesce(max(id), 0) from copies").pluck().get() as number;
  const isCounted = new Uint8Array(lastId + 1);
  const blocks = new Set<number>();
  let [responses, runs] = [0, 0];
  function count(id: number, counts: 0 | 1) {
    responses += counts - (isCounted[id] as number);
    isCounted[id] = counts;
  }
  const holdings = connection.statement("select block, lines from json_each(?) cross join holdings on pass_id = value");
  for (const [block, lines] of holdings.raw().iterate(JSON.stringify(readIds)) as Iterable<[number, string]>) {
    blocks.add(block);
    for (const place of Object.keys(JSON.parse(lines))) count(block * BLOCK_SIZE + Number(place), 1);
  }
  const others = connection
    .statement(`select copies.id, response, response is null and body like '${RUN_OPENING}%' from json_each(?)
      cross join copies indexed by copies_not_first on copies.id between value * ${BLOCK_SIZE} and (value + 1) * ${BLOCK_SIZE} - 1
      where response is not copies.id order by copies.id`)
    .raw()
    .iterate(JSON.stringify([...blocks])) as Iterable<[id: number, response: number | null, isRun: 0 | 1]>;
  // Each of these copies is uncounted, and its response's first copy counted instead. The first copy has the lowest id,
  // so in ascending order no later step uncounts it.
  for (const [id, response, isRun] of others) {
    if (!isCounted[id]) continue;
    count(id, 0);
    if (response !== null) count(response, 1);
    runs += isRun;
  }
  return [responses, runs];
}
