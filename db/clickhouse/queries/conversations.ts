import type { Database } from "@/db/clickhouse/database";
import { numbers, Parameters } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import { unpackTimeline } from "@/db/clickhouse/timeline";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { type Selection, UNDATED } from "@/lib/query/selection";
import type { ConversationOrder, Page, Paged } from "@/lib/query/usage-store";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { weightsByField } from "@/lib/usage/pricing/sort-weights";
import type { RowKind } from "@/lib/usage/row";
import type { StoredConversation } from "@/lib/usage/stored";
import { byStartSql, hasSelectedRowSql } from "./selection-sql";
import { WEIGHED, weightSql } from "./weights";

// Conversations are chosen by their small columns, and only then read.
export const KEYS_AT_ONCE = 200_000;
const CONVERSATIONS_AT_ONCE = 2000;

type Keyed = [groupId: number, id: number, ...unknown[]];

async function conversationsWhere(server: Server, condition: string, parameters?: Parameters) {
  const rows = await server.select<[id: number, name: string, known: number, body: string]>(
    `select id, name, known, body from timelines final where ${condition}`,
    parameters,
  );
  return new Map(
    rows.map(([id, name, known, body]) => [
      id,
      (): StoredConversation => ({ name, known: known === 1, records: unpackTimeline(body) }),
    ]),
  );
}

/** In the order of the keys. One that was removed meanwhile is left out. */
export async function* withConversations<Key extends Keyed>(server: Server, keys: Key[]) {
  const load = (start: number) => {
    const some = keys.slice(start, start + CONVERSATIONS_AT_ONCE);
    if (some.length === 0) return undefined;
    const [groupIds, ids] = [some.map(([groupId]) => groupId), some.map(([, id]) => id)];
    const found = conversationsWhere(server, `group_id in ${numbers(groupIds)} and id in ${numbers(ids)}`);
    // This page is prefetched, and the caller may stop before awaiting it, so its rejection must not go unhandled.
    found.catch(() => {});
    return { some, found };
  };
  for (let start = 0, page = load(0); page; ) {
    const { some } = page;
    const found = await page.found;
    start += CONVERSATIONS_AT_ONCE;
    page = load(start);
    for (const key of some) {
      const unpack = found.get(key[1]);
      if (unpack) yield [unpack(), key] as const;
    }
  }
}

export async function findConversation(server: Server, name: string) {
  const parameters = new Parameters();
  const [unpack] = (await conversationsWhere(server, `name = ${parameters.text(name)}`, parameters)).values();
  return unpack?.();
}

export async function* scanWhere(server: Server, condition: string, parameters: Parameters) {
  for (let after: Keyed | undefined = [0, 0]; after; ) {
    const keys: Keyed[] = await server.select<Keyed>(
      `select group_id, id from timelines final where group_id >= ${after[0]} and (group_id, id) > (${after[0]}, ${after[1]})
      and ${condition} order by group_id, id limit ${KEYS_AT_ONCE}`,
      parameters,
    );
    for await (const [conversation] of withConversations(server, keys)) yield conversation;
    after = keys[KEYS_AT_ONCE - 1];
  }
}

export function scanConversations(server: Server, selection: Selection, only?: "advised") {
  const parameters = new Parameters();
  return scanWhere(server, `${only ? "advised = 1 and" : ""} ${hasSelectedRowSql(selection, parameters)}`, parameters);
}

/** A conversation's cost for sorting. It is worked out when asked, so that a new price changes no stored row. */
function costSql(kinds: Map<number, RowKind>, book: PriceBook, counts: (kind: RowKind) => boolean): string {
  const times = [null, UNDATED[1], ...book.changes.filter((time) => time > UNDATED[1])];
  const starts = times.map((time) => (time ?? 0) / QUARTER_HOUR_MS);
  const weight = weightSql(
    (kind, index) => weightsByField(counts(kind) ? book.ratesOf(kind, times[index] ?? null) : null),
    kinds,
    times.length,
  );
  const ranges = `arrayMap(slot -> ${byStartSql("slot", starts, [...starts.keys()])}, sums.slot)`;
  return `arraySum((range, kind_id, ${WEIGHED}) -> ${weight}, ${ranges}, sums.kind_id, ${WEIGHED.map((name) => `sums.${name}`)})`;
}

export async function listConversations(
  { server, kinds }: Database,
  book: PriceBook,
  selection: Selection,
  { order, search, after, limit }: Page & { order: ConversationOrder; search?: string },
) {
  const parameters = new Parameters();
  const allKinds = await kinds.all();
  const cost = costSql(allKinds, book, () => true);
  const rank = {
    cost,
    advisor_share: `ifNull(${costSql(allKinds, book, ({ role }) => role === "advisor")} / nullIf(${cost}, 0), 0)`,
    calls: "calls",
    flags: "flags",
  }[order];
  const isFound = search
    ? `arrayExists(text -> ${parameters.isIn("text", search)}, arrayPushBack(label_values, name))`
    : "true";
  const [lastRank = 0, lastId = 0] = after ?? [];
  const isLater = after
    ? `(rank, id) < (${numbers([lastRank], "Float64")}[1], ${numbers([lastId], "Float64")}[1])`
    : "true";
  const keys = await server.select<[groupId: number, id: number, rank: number]>(
    `select group_id, id, toFloat64(${rank}) as rank from timelines final
    where ${isFound} and ${hasSelectedRowSql(selection, parameters)} and ${isLater} order by rank desc, id desc limit ${limit}`,
    parameters,
  );
  const listed: Paged<StoredConversation>[] = [];
  for await (const [conversation, [, id, rank]] of withConversations(server, keys))
    listed.push({ ...conversation, cursor: [rank, id] });
  return listed;
}
