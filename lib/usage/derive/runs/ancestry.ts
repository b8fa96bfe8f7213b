import { areEqual, Balance, holds } from "./balance";
import type { RunningTotal, Sessions } from "./sessions";

/** What a running total adds to those before it. */
export interface Addition {
  added: Balance;
  /** The earlier running totals that this one includes. */
  ancestors: Set<RunningTotal>;
  /** The largest of the ancestors. */
  parent?: RunningTotal;
}

/** A resumed or forked run's totals include the runs before it, so each adds only its excess over those. */
export function additionsOf(sessions: Sessions): Map<RunningTotal, Addition> {
  const additions = new Map<RunningTotal, Addition>();
  for (const total of sessions.totals) {
    const earlier = [...additions.keys()].reverse();
    const ancestors = new Set<RunningTotal>();
    for (const other of earlier) {
      if (ancestors.has(other) || !includes(total, other, sessions)) continue;
      ancestors.add(other);
      for (const older of (additions.get(other) as Addition).ancestors) ancestors.add(older);
    }
    const [parent] = ancestors;
    const added = (total.share ?? total.totals).copy();
    if (!total.mainThread) {
      // A `cost-state` line covers the whole session, so it adds whatever its ancestors have not added, including runs
      // whose output was never imported.
      for (const other of earlier) {
        const counted = (additions.get(other) as Addition).added;
        if (ancestors.has(other) && added.covers(counted)) added.deduct(counted);
      }
    } else if (!total.share && parent) added.deduct(parent.totals);
    additions.set(total, { added: new Balance(added.remainders()), ancestors, parent });
  }
  return additions;
}

export const countsApart = (a: RunningTotal, b: RunningTotal) =>
  Boolean(a.countBegan && b.countBegan && a.countBegan !== b.countBegan);

function includes(later: RunningTotal, earlier: RunningTotal, sessions: Sessions): boolean {
  if (countsApart(later, earlier)) return false;
  if (!later.totals.covers(earlier.totals)) return false;
  const excess = later.totals.copy().deduct(earlier.totals);
  if (!leavesRoomForOwn(later, excess)) return false;
  if (later.last && earlier.last && (earlier.last.merged.time ?? 0) > (later.last.merged.time ?? Number.MAX_VALUE))
    return false;
  if (earlier.session === later.session || earlier.last?.sessions.has(later.session)) return true;
  return (
    later.countBegan !== undefined &&
    later.countBegan === earlier.countBegan &&
    followsUncopied(later, earlier, excess, sessions)
  );
}

/**
 * Whether `excess`, a total's growth over an earlier one, is enough to hold the run's own usage. In older Claude Code
 * versions each run counts from zero: a total of 120 with 120 of its own does not include an earlier 100.
 */
function leavesRoomForOwn({ share, mainThread, totals }: RunningTotal, excess: Balance): boolean {
  if (share) return excess.covers(share);
  if (!mainThread) return true;
  const exact = [...totals.byModel].filter(([, tokens]) => areEqual(tokens, mainThread));
  const mainModels = exact.length > 0 ? exact : [...totals.byModel];
  return mainModels.some(([id, tokens]) => holds(excess.byModel.get(id) ?? tokens, mainThread));
}

/**
 * Whether `later` continues the count of `earlier`, from another session, without having copied its responses. If so,
 * the excess holds all of the later session's responses. Two forks of a total of 100 that spend 30 and 50 fail this:
 * 150 - 130 leaves 20, too little for the second fork's own 50.
 */
function followsUncopied(later: RunningTotal, earlier: RunningTotal, excess: Balance, sessions: Sessions): boolean {
  const end = later.last?.merged.time ?? 0;
  const own = new Balance();
  for (const { merged, sessions: holders, tokens } of sessions.heldBy(later.session)) {
    if ((merged.time ?? 0) > end) break;
    if (holders.has(earlier.session) && earlier.last) return false;
    own.add(tokens);
  }
  return excess.covers(own);
}
