import type { ScoreCounts } from "@/lib/ingest/types";
import type { Selection } from "@/lib/query/selection";
import type { ScoreName } from "@/lib/query/usage-store";
import type { Score, ScoredConversation } from "@/lib/usage/score";
import { numbers, numericDigestOf, Parameters } from "./parameters";
import { KEYS_AT_ONCE, scanWhere, withConversations } from "./queries/conversations";
import { hasSelectedRowSql } from "./queries/selection-sql";
import type { Server } from "./server";
import type { Write } from "./write";

/** Only the conversations that those scores name are gathered, since all of them may be millions. */
const isUnmatchedSql = (fromScores: string) => `conversation global not in (
  select name from conversations final where name global in (select conversation ${fromScores}))`;

export function putScore(write: Write, importId: number, id: number, { conversation, name, task, value }: Score) {
  const texts = { conversation: conversation.toWellFormed(), name: name.toWellFormed(), task: task ?? "" };
  write.put("scores", { key: numericDigestOf(conversation), ...texts, import_id: importId, id, value });
}

/** The scores of one import, or of one batch of a live one. Every import's are kept, so that removal is exact. */
export class ScoreWriter {
  private firstId = Number.MAX_SAFE_INTEGER;
  private replaced = 0;

  constructor(
    private readonly server: Server,
    private readonly importId: number,
  ) {}

  async write(write: Write, scores: Score[]) {
    const stored = await this.server.select<[string, string, number]>(
      `select conversation, name, argMax(value, id) from scores final
      where key in ${numbers(scores.map(({ conversation }) => numericDigestOf(conversation)))} group by conversation, name`,
    );
    const latest = new Map(stored.map(([conversation, name, value]) => [JSON.stringify([conversation, name]), value]));
    const kept = new Map<string, [id: number, Score]>();
    for (const score of scores) {
      const key = JSON.stringify([score.conversation, score.name]);
      if ((latest.get(key) ?? score.value) !== score.value) this.replaced++;
      latest.set(key, score.value);
      kept.set(key, [write.nextId(), score]);
      this.firstId = Math.min(this.firstId, write.state.lastId);
    }
    for (const [id, score] of kept.values()) putScore(write, this.importId, id, score);
  }

  async counts(): Promise<ScoreCounts> {
    const own = `from scores final where import_id = ${this.importId} and id >= ${this.firstId}`;
    const [[stored, unmatched] = [0, 0]] = await this.server.select<[number, number]>(
      `select count(), countIf(${isUnmatchedSql(own)}) ${own}`,
    );
    return { scores_stored: stored, scores_replaced: this.replaced, scores_unmatched: unmatched };
  }
}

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
      from (select group_id, id, name from conversations final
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
