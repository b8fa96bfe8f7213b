import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { emptyFolder, ours, printHeading, printRatio } from "./measure";
import { serve, syntheticLogs } from "./stores";

const ROUNDS = 10;
const RUNS_A_ROUND = 500;

const megabytesIn = (data: string) => statSync(join(data, "ledger.db")).size / 2 ** 20;

/** An Agent SDK log is read from its start whenever it has grown, which is the worst case. */
function agentSdkRun(index: number): string {
  const session_id = `session-${index}`;
  const usage = { input_tokens: 1000 + index, output_tokens: 100 };
  const responses = [0, 1, 2, 3].map((turn) => ({
    type: "assistant",
    session_id,
    timestamp: Date.UTC(2026, 10, 2) + index * 60_000 + turn,
    message: { id: `msg_${index}_${turn}`, type: "message", model: "claude-sonnet-5-5", stop_reason: null, usage },
  }));
  const modelUsage = { "claude-sonnet-5-5": { inputTokens: 5 * usage.input_tokens, outputTokens: 500 } };
  return [...responses, { type: "result", session_id, uuid: session_id, usage, modelUsage }]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join("");
}

async function posted(body: string, rounds: number): Promise<number> {
  const data = emptyFolder("posted");
  const server = await serve(data);
  for (let round = 0; round < rounds; round++) await server.ask("/imports?sender=bench", { method: "POST", body });
  await server.stop();
  return megabytesIn(data);
}

export async function repeats() {
  const log = join(emptyFolder("growing-log"), "log.jsonl");
  const [grown, once] = [emptyFolder("grown"), emptyFolder("once")];
  for (let round = 0; round < ROUNDS; round++) {
    appendFileSync(
      log,
      Array.from({ length: RUNS_A_ROUND }, (_, run) => agentSdkRun(round * RUNS_A_ROUND + run)).join(""),
    );
    ours(grown, "import", log);
  }
  ours(once, "import", log);
  printHeading("The store's size", "after one import");
  printRatio("a log imported ten times as it grows", megabytesIn(grown), megabytesIn(once), 1.3, "MB");
  const body = [...syntheticLogs(20_000, 1)].join("");
  printRatio("the same records posted ten times", await posted(body, ROUNDS), await posted(body, 1), 1.3, "MB");
}
