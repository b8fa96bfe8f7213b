import { importScores } from "@/lib/ingest/scores/import-scores";
import { openTestLedger } from "./ledger";
import { advised, jsonLines, message, record, requestWith } from "./logs";

/** Takes rows, text or bytes. */
export function addScores(ledger, scores, chunkSize = 65_536) {
  const bytes = Buffer.from(Array.isArray(scores) ? jsonLines(scores) : scores);
  async function* chunks() {
    for (let start = 0; start < bytes.length; start += chunkSize) yield bytes.subarray(start, start + chunkSize);
  }
  return importScores(ledger.usage, chunks(), { name: "scores", via: "cli" });
}

export const outcomes = (passes, tasks) => Array.from({ length: tasks }, (_, task) => task < passes);

/** A conversation of one response for each value. It costs $0.003 alone, and $0.081 where it consults. */
export function arm(name, values, settings = {}) {
  const {
    tool,
    consults = () => Boolean(tool),
    paired,
    effort,
    model,
    minutes = 0,
    tags,
    logsRequest = true,
  } = settings;
  const more = { output_config: { effort } };
  const request = logsRequest ? (tool ? requestWith(tool, more) : { tools: [], ...more }) : undefined;
  const own = model && { model };
  return values.map((value, task) => {
    const conversation_id = `${name}-${task}`;
    const response = consults(task)
      ? advised(conversation_id, { ...own, output: settings.output })
      : message(conversation_id, undefined, own);
    return {
      log: record(response, minutes + task, { conversation_id, request, tags: { arm: name, ...tags } }),
      score: { conversation_id, score: Number(value), task: paired ? `task-${task}` : undefined },
    };
  });
}

export const logsOf = (...arms) => arms.flat().map(({ log }) => log);
export const scoresOf = (...arms) => arms.flat().map(({ score }) => score);

export async function scoredLedger(...arms) {
  const ledger = await openTestLedger();
  await ledger.add(logsOf(...arms));
  await addScores(ledger, scoresOf(...arms));
  return ledger;
}
