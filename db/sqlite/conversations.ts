import type { Connection } from "@/db/connection";
import type { Selection } from "@/lib/query/selection";
import type { TimeSource } from "@/lib/usage/placement";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import { selectionSql } from "./selection-sql";
import { LINE_COLUMN_COUNT, LINE_COLUMNS, storedLine } from "./stored-lines";

const RANK_COLUMNS = { cost: "cost_rank", advisor_share: "share_rank", calls: "calls", flags: "flags" } as const;
export type ConversationOrder = keyof typeof RANK_COLUMNS;

type RecordColumns = [string, StoredRecord["kind"], string | null, number, TimeSource | null, number];

function readConversation(store: Connection, id: number): StoredConversation | undefined {
  const heading = store.statement("select name, known from conversations where id = ?").get(id) as
    | { name: string; known: number }
    | undefined;
  if (!heading) return undefined;
  const rows = store
    .statement(`select ${LINE_COLUMNS}, records.key, kind, thread, records.time, time_source, continues_turn
      from records left join lines on record_id = records.id where conversation_id = ? order by records.time, records.id, position`)
    .raw()
    .all(id) as unknown[][];
  const records: StoredRecord[] = [];
  for (const row of rows) {
    if (records.at(-1)?.id !== row[LINE_COLUMN_COUNT]) {
      const [key, kind, thread, time, timeSource, continues] = row.slice(LINE_COLUMN_COUNT) as RecordColumns;
      records.push({
        id: key,
        kind,
        thread,
        time: time || null,
        timeSource,
        continuesTurn: continues === 1,
        rows: [],
      });
    }
    if (row[0] !== null) records.at(-1)?.rows.push(storedLine(store, row));
  }
  return { name: heading.name, known: heading.known === 1, records };
}

export async function findConversation(store: Connection, name: string): Promise<StoredConversation | undefined> {
  return store.read(() =>
    readConversation(
      store,
      (store.statement("select id from conversations where name = ?").pluck().get(name) as number) ?? 0,
    ),
  );
}

export async function* scanConversations(store: Connection, selection: Selection, only?: "advised") {
  const ids = store.read(() => {
    const { where, params } = selectionSql(store, selection);
    return store
      .statement(`select id from conversations where ${only ? "advised_lines > 0 and" : ""}
      exists (select 1 from records cross join lines on record_id = records.id where conversation_id = conversations.id and ${where})`)
      .pluck()
      .all(params) as number[];
  });
  for (const id of ids) {
    const conversation = store.read(() => readConversation(store, id));
    if (conversation) yield conversation;
  }
}

/** Whole conversations that have a selected line, highest first. */
export async function listConversations(
  store: Connection,
  selection: Selection,
  page: { order: ConversationOrder; after?: number[]; limit: number },
) {
  return store.read(() => {
    const column = RANK_COLUMNS[page.order];
    const { where, params } = selectionSql(store, selection);
    const [rank = Number.MAX_SAFE_INTEGER, id = 0] = page.after ?? [];
    const select = (
      condition: string,
    ) => `select * from (select ${column} as rank, id from conversations where ${condition}
      and exists (select 1 from records cross join lines on record_id = records.id where conversation_id = conversations.id and ${where})
      order by ${column} desc, id desc limit :limit)`;
    // Two seeks, since SQLite would walk through every tie to find a (rank, id) pair.
    const cursors = store
      .statement(
        `${select(`${column} = :rank and id < :id`)} union all ${select(`${column} < :rank`)} order by rank desc, id desc limit :limit`,
      )
      .raw()
      .all({ ...params, rank, id, limit: page.limit }) as [number, number][];
    return cursors.map((cursor) => ({ ...(readConversation(store, cursor[1]) as StoredConversation), cursor }));
  });
}
