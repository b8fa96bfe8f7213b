import { areEqual, Balance, holds } from "./balance";
import type { RunningTotal, Sessions } from "./sessions";

/** What a running total adds to those before it. */
export interface Addition {
  added: Balance;
  /** The earlier totals that it includes. */
  ancestors: Set<RunningTotal>;
  /** The largest of those. */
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
      // A `cost-state` line vouches for the whole session, so it also adds the runs that no stored output does.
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

/** Runs of older versions each count from zero, and so do not exceed one another by their own usage. */
function leavesRoomForOwn({ share, mainThread, totals }: RunningTotal, excess: Balance): boolean {
  if (share) return excess.covers(share);
  if (!mainThread) return true;
  const exact = [...totals.byModel].filter(([, tokens]) => areEqual(tokens, mainThread));
  const mainModels = exact.length > 0 ? exact : [...totals.byModel];
  return mainModels.some(([id, tokens]) => holds(excess.byModel.get(id) ?? tokens, mainThread));
}

/** A session can carry on a count without copying its responses. A sibling's count leaves no room for its own. */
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
