import type { Connection } from "@/db/connection";
import { groupBy } from "@/lib/collections";
import { remainderRows } from "@/lib/usage/derive/rows";
import { placeRecord } from "@/lib/usage/placement";
import type { LogRecord } from "@/lib/usage/record";
import { runRemainders, type ShownResponse } from "@/lib/usage/remainder";
import { TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";
import { mergedRecord } from "../merged-record";
import type { LineWriter } from "./line-writer";

type ResponseLine = Tokens & { key: string; time: number; conversation_id: number; class_id: number };

/** The conversations with runs, among those that changed or whose runs showed a response that changed. */
const AFFECTED = `
  select conversations.id from json_each(:conversations) cross join conversations on conversations.id = value where runs > 0
  union select conversation_id from json_each(:keys) cross join links on ref = value and side = 'run'
    join records on records.id = record_id`;

const RESPONSE_LINES = `
  select key, records.time, conversation_id, class_id, ${TOKEN_FIELDS} from records join lines on record_id = records.id
  where kind = 'response' and records.id in (
    select id from records where conversation_id = :conversation
    union select records.id from json_each(:keys) shown cross join records on records.key = shown.value)`;

/** Derives again what runs used beyond their responses, wherever the changed records bear on it. */
export function repostRemainders(
  store: Connection,
  writer: LineWriter,
  changedConversations: number[],
  changedKeys: string[],
) {
  const affected = store
    .statement(AFFECTED)
    .pluck()
    .all({ conversations: JSON.stringify(changedConversations), keys: JSON.stringify(changedKeys) });
  for (const conversationId of affected as number[]) {
    const ids = store
      .statement("select id from records where conversation_id = ? and kind = 'run'")
      .pluck()
      .all(conversationId);
    const runs = new Map((ids as number[]).map((id) => [id, mergedRecord(store, id) as LogRecord]));
    const responses = responsesAround(store, writer, conversationId, [...runs.values()]);
    const times = new Map(responses.map((response) => [response.id, response.time ?? 0]));
    const remainders = runRemainders([...runs.values()], responses);
    for (const [id, run] of runs) {
      // A result line has no time of its own, so it takes that of the run's last response, or else the session's.
      const shownTimes = run.run_responses?.length
        ? run.run_responses.map((key) => times.get(key) ?? 0)
        : [...times.values()];
      const time = run.time ?? (shownTimes.reduce((last, next) => Math.max(last, next), 0) || placeRecord(run).time);
      writer.remove({ id, conversationId });
      writer.add({ id, conversationId }, time ?? 0, remainderRows(run, remainders.get(run.id) ?? []));
    }
  }
}

function responsesAround(
  store: Connection,
  writer: LineWriter,
  conversation: number,
  runs: LogRecord[],
): ShownResponse[] {
  const keys = JSON.stringify(runs.flatMap((run) => run.run_responses ?? []));
  const lines = store.statement(RESPONSE_LINES).all({ conversation, keys }) as ResponseLine[];
  return [...groupBy(lines, (line) => line.key)].map(([id, own]) => ({
    id,
    time: own[0].time || null,
    inSession: own[0].conversation_id === conversation,
    passes: own
      .map((line) => ({ ...writer.classes.get(line.class_id).value, tokens: line }))
      .filter((pass) => !pass.tokenless),
  }));
}
