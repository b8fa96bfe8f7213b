import { ascending, getOrCreate } from "@/lib/collections";
import { inTimeOrder, type Merged } from "@/lib/usage/derive/merged";
import type { Iteration } from "@/lib/usage/record";
import { addTokens, noTokens, type Tokens } from "@/lib/usage/tokens";
import { Balance } from "./balance";

/** A response, as far as running totals cover it. */
export interface Spent {
  merged: Merged;
  tokens: Balance;
  /** The response's top-level usage, which is what a result sums for the main thread. */
  executorTokens: Tokens;
  /** Every session whose totals include it. */
  sessions: Set<string>;
  /** The running total whose run is known to have made this response. */
  owner?: RunningTotal;
}

/** A `claude -p` result or a `cost-state` line. */
export interface RunningTotal {
  merged: Merged;
  session: string;
  totals: Balance;
  /** What this run added to the session's totals, where the log tells. */
  share?: Balance;
  /** Absent for a `cost-state` line. */
  mainThread?: Tokens;
  countBegan?: number;
  /** The responses of the run's main thread, as far as they are known, in time order. */
  responses: Spent[];
  /** The last main-thread response before this total was reported. */
  last?: Spent;
}

export const executorTokensOf = (iterations: Iteration[]) =>
  iterations
    .filter(({ type }) => type === "message" || type === "fallback_message")
    .reduce<Tokens>((sum, pass) => addTokens(sum, pass), noTokens());

export function spentBy(merged: Merged): Spent {
  const { record, copies, defaults } = merged;
  const iterations = record.usage?.iterations ?? [];
  return {
    merged,
    tokens: new Balance(iterations.map((pass) => ({ ...pass, model: pass.model ?? record.model ?? defaults.model }))),
    executorTokens: executorTokensOf(iterations),
    sessions: new Set(copies.flatMap((copy) => copy.record.conversation ?? [])),
  };
}

function runningTotalOf(merged: Merged): RunningTotal {
  const { conversation, id, run, usage } = merged.record;
  // A record from READER_VERSION 1 has no `run`: its usage is only what that reader took the run to add.
  const share = run ? run.share : (usage?.iterations ?? []);
  return {
    merged,
    session: conversation ?? id,
    totals: new Balance(run?.totals ?? share),
    share: share && new Balance(share),
    mainThread: run ? run.main_thread : noTokens(),
    countBegan: run?.count_began,
    responses: [],
  };
}

/** The running totals among some records, and the responses that each session holds. */
export class Sessions {
  /** Smallest first, so that each comes after all that it can include. A result comes before an equal `cost-state`. */
  readonly totals: RunningTotal[];
  readonly responses: Spent[];
  private readonly bySession = new Map<string, Spent[]>();

  constructor(records: Merged[]) {
    this.totals = records
      .filter(({ record }) => record.kind === "run")
      .map(runningTotalOf)
      .sort(
        (a, b) =>
          a.totals.size - b.totals.size ||
          Number(!a.mainThread) - Number(!b.mainThread) ||
          ascending(a.session, b.session) ||
          inTimeOrder(a.merged, b.merged),
      );
    this.responses = records
      .filter(({ record }) => record.kind === "response")
      .sort(inTimeOrder)
      .map(spentBy);
    this.shareSubagentsWithForks();
    for (const spent of this.responses)
      for (const session of spent.sessions) getOrCreate(this.bySession, session, () => []).push(spent);
  }

  /** The responses that a session's totals include, in time order. */
  heldBy(session: string): Spent[] {
    return this.bySession.get(session) ?? [];
  }

  /** A fork copies only the main thread, but its totals include the subagents that ran before what it copied. */
  private shareSubagentsWithForks() {
    const nextOnMainThread = new Map<string, Spent>();
    for (const spent of this.responses.toReversed()) {
      for (const session of [...spent.sessions]) {
        if (!spent.merged.record.thread) nextOnMainThread.set(session, spent);
        else for (const fork of nextOnMainThread.get(session)?.sessions ?? []) spent.sessions.add(fork);
      }
    }
  }
}
