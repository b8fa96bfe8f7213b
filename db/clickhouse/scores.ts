import type { Selection } from "@/lib/query/selection";
import type { ScoreName } from "@/lib/query/usage-store";
import type { ScoredConversation } from "@/lib/usage/score";
import { Parameters } from "./parameters";
import { KEYS_AT_ONCE, scanWhere, withConversations } from "./queries/conversations";
import { hasSelectedRowSql } from "./queries/selection-sql";
import type { Server } from "./server";

/** Only the conversations that those scores name are gathered, since all of them may be millions. */
export const isUnmatchedSql = (fromScores: string) => `conversation global not in (
  select name from timelines final where name global in (select conversation ${fromScores}))`;

export async function scoreNames(server: Server, limit: number): Promise<ScoreName[]> {
  const rows = await server.select<[string, number, number]>(
    `select name, count() as scores, countIf(${isUnmatchedSql("from scores")}) as unmatched from (select distinct conversation, name from scores final)
    group by name order by scores - unmatched desc, scores desc, name limit ${limit}`,
  );
  return rows.map(([name, scores, unmatched]) => ({ name, scores, unmatched }));
}

type ScoreRow = [groupId: number, id: number, task: string, scoreId: number, value: number];

export async function* scanScores(
  server: Server,
  selection: Selection,
  scoreName: string,
  also?: "unscored",
): AsyncGenerator<ScoredConversation> {
  const scoresSql = (parameters: Parameters) => `from scores final where scores.name = ${parameters.text(scoreName)}`;
  for (let after: ScoreRow | undefined, isFirst = true; isFirst || after; isFirst = false) {
    const parameters = new Parameters();
    const scores = scoresSql(parameters);
    const rows: ScoreRow[] = await server.select<ScoreRow>(
      `select group_id, id, last_task, score_id, last_value
      from (select group_id, id, name from timelines final
        where name global in (select conversation ${scores}) and ${hasSelectedRowSql(selection, parameters)}) as selected
      inner join (select conversation, argMax(task, id) as last_task, max(id) as score_id, argMax(value, id) as last_value
        ${scores} group by conversation) as latest on selected.name = latest.conversation
      where (last_task, score_id) > (${parameters.text(after?.[2] ?? "")}, ${after?.[3] ?? 0})
      order by last_task, score_id limit ${KEYS_AT_ONCE}`,
      parameters,
    );
    for await (const [conversation, [, , task, , value]] of withConversations(server, rows))
      yield { ...conversation, score: { value, task: task || null } };
    after = rows[KEYS_AT_ONCE - 1];
  }
  if (!also) return;
  const parameters = new Parameters();
  const where = `name global not in (select conversation ${scoresSql(parameters)}) and ${hasSelectedRowSql(selection, parameters)}`;
  for await (const conversation of scanWhere(server, where, parameters)) yield { ...conversation, score: null };
}
