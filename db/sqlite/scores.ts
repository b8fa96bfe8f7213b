import { type PackedRecord, unpackRecord } from "@/db/common/timeline";
import type { Selection } from "@/lib/query/selection";
import type { ScoreName } from "@/lib/query/usage-store";
import type { ScoredConversation } from "@/lib/usage/score";
import type { Connection } from "../connection";
import type { Catalog } from "./catalog";
import { hasSelectedRowSql } from "./queries/conversations";
import { Parameters } from "./queries/parameters";
import { loadTeamRules } from "./queries/team-sql";

const CONVERSATIONS_AT_ONCE = 100;

/** Every import's score is kept, so that removing the latest brings back the one before. */
const IS_LATEST = `not exists (select 1 from scores as later indexed by scores_by_conversation
  where later.conversation = scores.conversation and later.name = scores.name and later.id > scores.id)`;
export const IS_UNMATCHED = "not exists (select 1 from conversations where conversations.name = scores.conversation)";

export function scoreNames(connection: Connection, limit: number) {
  return connection
    .statement(
      `select name, count(*) as scores, count(*) filter (where ${IS_UNMATCHED}) as unmatched from scores
      where ${IS_LATEST} group by name order by scores - unmatched desc, scores desc, name limit ?`,
    )
    .all(limit) as ScoreName[];
}

type Row = [id: number, task: string, value: number | null, name: string, known: number, body: string];

/** Each page is a snapshot of its own, as in a scan of conversations. */
export async function* scanScores(
  connection: Connection,
  catalog: Catalog,
  selection: Selection,
  scoreName: string,
  also?: "unscored",
): AsyncGenerator<ScoredConversation> {
  const parameters = new Parameters();
  const isEverything = selection.isAllTime && selection.where.length === 0;
  const isSelected = isEverything ? "true" : hasSelectedRowSql(connection, selection, parameters);
  const wanted = parameters.add(scoreName);
  const scored = (after: string) => `select score_id, task, value, name, known, body
    from (select id as score_id, conversation, task, value from scores indexed by scores_by_task
      where name = ${wanted} and ${after} and ${IS_LATEST})
    cross join conversations on name = conversation cross join timelines on conversation_id = id
    where ${isSelected} order by task, score_id limit ${CONVERSATIONS_AT_ONCE}`;
  const unscored = `select id, '', null, name, known, body from conversations cross join timelines on conversation_id = id
    where id > :id and not exists (select 1 from scores indexed by scores_by_conversation
      where conversation = conversations.name and scores.name = ${wanted})
    and ${isSelected} order by id limit ${CONVERSATIONS_AT_ONCE}`;
  // Two seeks, since SQLite would walk through all of a task's scores to find a (task, id) pair.
  const scans = [[scored("task = :task and id > :id"), scored("task > :task")], ...(also ? [[unscored]] : [])];

  for (const scan of scans) {
    loadTeamRules(connection, selection.teamRules);
    const seeks = scan.map((sql) => connection.sqlite.prepare(sql).raw());
    for (let after: Row | undefined, isFirst = true; isFirst || after; isFirst = false) {
      loadTeamRules(connection, selection.teamRules);
      yield* connection.read(() => {
        const values = { ...parameters.values, id: after?.[0] ?? 0, task: after?.[1] ?? "" };
        const rows = seeks.reduce<Row[]>((found, seek) => (found.length ? found : (seek.all(values) as Row[])), []);
        after = rows.at(-1);
        return rows.map(([, task, value, name, known, body]) => ({
          name,
          known: known === 1,
          records: (JSON.parse(body) as PackedRecord[]).map((packed) => unpackRecord(packed, catalog)),
          score: value === null ? null : { value, task: task || null },
        }));
      });
    }
  }
}
