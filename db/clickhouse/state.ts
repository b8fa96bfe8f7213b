import type { LedgerState, Work } from "@/lib/ledger/store";
import { firstState } from "@/lib/ledger/store";

/** All that one write hands on to the next. */
export interface State {
  format: number;
  /** The cluster that the tables were made on. */
  cluster?: string;
  /** The number of writes so far. */
  version: number;
  /** Tells the last write from one of the same version that another copy of the data folder made. */
  token?: string;
  /** The version of the last write that could change a figure. */
  revision: number;
  /** How many writes have added to `totals`. That table counts them too, which shows whether one arrived. */
  writesToTotals: number;
  /** The dimensions whose values `totals` leaves out. */
  manyValued: string[];
  ledger: LedgerState;
}

export const emptyState = (cluster: string | undefined): State => ({
  format: 0,
  cluster,
  version: 0,
  revision: 0,
  writesToTotals: 0,
  manyValued: [],
  ledger: firstState(),
});

interface StateOfFormat1 extends Omit<State, "ledger">, Omit<LedgerState, "jobs" | "waiting"> {
  task?: { name: "retract" | "relabel" | "forget" | "derive"; importId: number };
}

/**
 * Parses a stored state. Format 1 had the ledger's fields at the top level, and one unfinished `task`. A "retract" or
 * "forget" becomes a job. A "relabel" or "derive" is dropped, since the upgrade derives everything again.
 */
export function stateIn(body: string): State {
  const parsed: State | StateOfFormat1 = JSON.parse(body);
  if ("ledger" in parsed) return parsed;
  const { deriveVersion, lastId, lastImportId, salt, forgottenCount, move, task, ...own } = parsed;
  const work: Work | undefined =
    task?.name === "retract"
      ? { kind: "remove", importId: task.importId }
      : task?.name === "forget"
        ? { kind: "forget" }
        : undefined;
  const jobs = work ? [{ ...work, id: lastId + 1, after: 0, pid: process.pid, heartbeatAt: 0 }] : [];
  return {
    ...own,
    ledger: { deriveVersion, lastId: lastId + 1, lastImportId, salt, forgottenCount, move, jobs, waiting: {} },
  };
}
