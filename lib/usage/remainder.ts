import { ascending, getOrCreate } from "@/lib/collections";
import { normalizeModelId } from "./pricing/model-id";
import type { Iteration, LogRecord } from "./record";
import { addTokens, hasTokens, noTokens, type Tokens, writesOf } from "./tokens";

/** A stored response, as far as a run's totals cover it. */
export interface ShownResponse {
  id: string;
  time: number | null;
  inSession: boolean;
  passes: { model: string | null; tokens: Tokens }[];
}

/** A side call, such as a title, can start a moment before the run's first response is logged. */
const START_SLACK_MS = 60_000;

/** Tokens left per model; a count may dip below zero until it is read out. */
class Balance {
  private readonly byModel = new Map<string, { model: string; left: Tokens }>();

  constructor(runs: LogRecord[]) {
    for (const { model = "", ...tokens } of runs.flatMap((run) => run.usage?.iterations ?? [])) {
      const entry = getOrCreate(this.byModel, normalizeModelId(model), () => ({ model, left: noTokens() }));
      addTokens(entry.left, tokens);
    }
  }

  covers({ passes }: ShownResponse): boolean {
    return passes.every(({ model, tokens }) => {
      const left = this.byModel.get(normalizeModelId(model ?? ""))?.left;
      return (
        left &&
        left.input >= tokens.input &&
        left.cache_read >= tokens.cache_read &&
        left.output >= tokens.output &&
        writesOf(left) >= writesOf(tokens)
      );
    });
  }

  deduct({ passes }: ShownResponse) {
    for (const { model, tokens } of passes) {
      const left = this.byModel.get(normalizeModelId(model ?? ""))?.left;
      if (left) addTokens(left, tokens, -1);
    }
  }

  remainders(): Iteration[] {
    const remainders = [...this.byModel.values()].map(({ model, left }) => {
      // A run's split of its writes can be missing or partial, so only their sum is trusted.
      const writes = Math.max(0, writesOf(left));
      const longWrites = Math.min(writes, Math.max(0, left.write_1h));
      return {
        type: "run_total",
        model,
        input: Math.max(0, left.input),
        cache_read: Math.max(0, left.cache_read),
        write_5m: writes - longWrites,
        write_1h: longWrites,
        output: Math.max(0, left.output),
        searches: Math.max(0, left.searches),
      };
    });
    return remainders.filter(hasTokens);
  }
}

/**
 * What each run of one session used beyond its responses. A response that no run's output showed (a transcript's
 * subagent, say) goes to the latest run that had started and has room for it, else to the runs that showed none.
 */
export function runRemainders(runs: LogRecord[], responses: ShownResponse[]): Map<string, Iteration[]> {
  const byId = new Map(responses.map((response) => [response.id, response]));
  const unclaimed = new Set(responses.filter((response) => response.inSession));
  const ordered = runs.toSorted((a, b) => ascending(a.id, b.id));

  const shown = ordered
    .filter((run) => run.run_responses?.length)
    .map((run) => {
      const balance = new Balance([run]);
      let start = Number.POSITIVE_INFINITY;
      for (const response of (run.run_responses ?? []).flatMap((id) => byId.get(id) ?? [])) {
        balance.deduct(response);
        unclaimed.delete(response);
        start = Math.min(start, response.time ?? start);
      }
      return { run, balance, start: Number.isFinite(start) ? start : 0 };
    })
    .sort((a, b) => b.start - a.start);

  // Runs that showed no response cannot be told apart in a transcript, so they share one balance.
  const silent = ordered.filter((run) => !run.run_responses?.length);
  const shared = new Balance(silent);
  for (const response of [...unclaimed].sort((a, b) => (a.time ?? 0) - (b.time ?? 0) || ascending(a.id, b.id))) {
    const time = response.time ?? Number.POSITIVE_INFINITY;
    const owner = shown.find(({ start, balance }) => start - START_SLACK_MS <= time && balance.covers(response));
    (owner?.balance ?? shared).deduct(response);
  }

  return new Map([
    ...shown.map(({ run, balance }) => [run.id, balance.remainders()] as const),
    ...silent.map((run, index) => [run.id, index === 0 ? shared.remainders() : []] as [string, Iteration[]]),
  ]);
}
