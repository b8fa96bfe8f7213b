import { type PackedRecord, unpackRecord } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import type { Catalog } from "@/db/sqlite/catalog";
import { storedDimensions } from "@/db/sqlite/derived/interner";
import type { Selection } from "@/lib/query/selection";
import type { ConversationOrder, Page } from "@/lib/query/usage-store";
import { dimensionOf, isForgotten } from "@/lib/usage/dimensions";
import type { StoredConversation } from "@/lib/usage/stored";
import { holdsTextSql, Parameters } from "./parameters";
import { mayBeInPeriodSql, timeSql, whereSql } from "./selection-sql";
import { rareDimensionsIn } from "./sums";
import { loadTeamRules } from "./team-sql";

const RANK_COLUMNS = { cost: "cost_rank", advisor_share: "share_rank", calls: "calls", flags: "flags" } as const;
const CONVERSATIONS_AT_ONCE = 100;

type Row = [id: number, name: string, known: number, body: string];

const SELECT = "select id, name, known, body from conversations cross join timelines on conversation_id = id";

const conversationOf = ([, name, known, body]: Row, catalog: Catalog): StoredConversation => ({
  name,
  known: known === 1,
  records: (JSON.parse(body) as PackedRecord[]).map((packed) => unpackRecord(packed, catalog)),
});

export function findConversation(connection: Connection, catalog: Catalog, name: string) {
  const row = connection.statement(`${SELECT} where name = ?`).raw().get(name) as Row | undefined;
  return row && conversationOf(row, catalog);
}

/** A filter that few rows match is answered from those rows. Any other is checked for each conversation in turn. */
export function hasSelectedRowSql(connection: Connection, selection: Selection, parameters: Parameters): string {
  const rare = rareDimensionsIn(connection, selection);
  const matches = `${timeSql(selection, parameters)} and ${whereSql(selection, parameters, (dimension) => rare.includes(dimension))}`;
  return rare.length > 0
    ? `id in (select conversation_id from usage_rows where ${matches})`
    : `${mayBeInPeriodSql(selection, "+")} and exists (select 1 from usage_rows where conversation_id = conversations.id and ${matches})`;
}

function isFoundSql(connection: Connection, text: string, parameters: Parameters): string {
  const holds = (column: string) => holdsTextSql(column, text, parameters);
  const labels = parameters.list(
    storedDimensions(connection).filter((name) => dimensionOf(name).on === "names" && !isForgotten(name)),
  );
  return `(${holds("name")} or exists (select 1 from usage_rows where conversation_id = conversations.id
    and +names_id in (select owner_id from dimension_values where dimension in ${labels} and ${holds("value")})))`;
}

export function listConversations(
  connection: Connection,
  catalog: Catalog,
  selection: Selection,
  { order, search, after, limit }: Page & { order: ConversationOrder; search?: string },
) {
  const column = RANK_COLUMNS[order];
  const parameters = new Parameters();
  const isFound = search ? isFoundSql(connection, search, parameters) : "true";
  const isSelected = `${isFound} and ${hasSelectedRowSql(connection, selection, parameters)}`;
  const [rank, id, most] = [after?.[0] ?? Number.MAX_SAFE_INTEGER, after?.[1] ?? 0, limit].map((value) =>
    parameters.add(value),
  );
  const select = (condition: string) =>
    `select * from (select ${column} as rank, id from conversations where ${condition} and ${isSelected} order by ${column} desc, id desc limit ${most})`;
  // Two seeks, since SQLite would walk through every tie to find a (rank, id) pair.
  const cursors = connection.sqlite
    .prepare(
      `${select(`${column} = ${rank} and id < ${id}`)} union all ${select(`${column} < ${rank}`)} order by rank desc, id desc limit ${most}`,
    )
    .raw()
    .all(parameters.values) as [number, number][];
  const byId = connection.statement(`${SELECT} where id = ?`).raw();
  return cursors.map((cursor) => ({ ...conversationOf(byId.get(cursor[1]) as Row, catalog), cursor }));
}

/** Each page is a snapshot of its own, so a long replay holds up no writer's checkpoint. */
export async function* scanConversations(
  connection: Connection,
  catalog: Catalog,
  selection: Selection,
  only?: "advised",
) {
  const parameters = new Parameters();
  const isEverything = selection.isAllTime && selection.where.length === 0;
  const isSelected = isEverything ? "true" : hasSelectedRowSql(connection, selection, parameters);
  // Ids mostly rise with time, so the history before and after a period is passed over by two seeks.
  const [first, last] = connection.sqlite
    .prepare(
      `select min(id), max(id) from conversations ${selection.isAllTime ? "" : `indexed by conversations_by_time where ${mayBeInPeriodSql(selection)}`}`,
    )
    .raw()
    .get() as [number | null, number | null];
  loadTeamRules(connection, selection.teamRules);
  const page = connection.sqlite
    .prepare(
      `${SELECT} where id > :after and id <= ${Number(last)} ${only ? "and advised = 1" : ""} and ${isSelected} order by id limit ${CONVERSATIONS_AT_ONCE}`,
    )
    .raw();
  for (let after: number | undefined = Number(first) - 1; after !== undefined; ) {
    // Another query may have loaded other rules since the last page.
    loadTeamRules(connection, selection.teamRules);
    const conversations = connection.read(() => {
      const rows = page.all({ ...parameters.values, after }) as Row[];
      after = rows.at(-1)?.[0];
      return rows.map((row) => conversationOf(row, catalog));
    });
    yield* conversations;
  }
}
