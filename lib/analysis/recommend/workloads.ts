import { Activity } from "@/lib/analysis/simulate/activity";
import { Basis, latestTool, type Tuning, withCaching } from "@/lib/analysis/simulate/basis";
import { pricedCalls } from "@/lib/analysis/simulate/call-group";
import type { Sums } from "@/lib/analysis/simulate/sums";
import type { ToolSettings } from "@/lib/analysis/simulate/tool-definition";
import type { Traffic } from "@/lib/analysis/simulate/traffic";
import type { WorkloadId } from "@/lib/analysis/simulate/workload";
import type { WorkloadSums } from "@/lib/analysis/simulate/workload-sums";
import { DAY_MS } from "@/lib/calendar";

export const MONTH_DAYS = 30;

/** Use on fewer days than this may be a one-off, so it is spread over the logs, up to a month of them. */
const REGULAR_FROM_DAYS = 3;

/** What a rule sees: a workload under today's settings, with the free wins that were found before the rule ran. */
export interface Workload extends WorkloadId {
  sums: WorkloadSums;
  /** Its advisor calls, its passes, and both together. */
  calls: Basis;
  passes: Basis;
  whole: Basis;
  priced: Sums;
  tool: ToolSettings;
}

export function workloadOf(sums: WorkloadSums, { book }: Traffic, tuning: Tuning): Workload {
  const today = new Basis(book, sums.calls, sums.passes, tuning).today();
  return {
    ...sums.id,
    sums,
    calls: today.only({ passes: [] }),
    passes: today.only({ calls: [] }),
    // Both sides must cover the same conversations, so the advisor's settings alone choose them.
    whole: sums.calls.length ? today.only({ passes: sums.passes.filter((group) => group.hasCurrentTool) }) : today,
    priced: pricedCalls(today.calls),
    tool: withCaching(latestTool(sums.calls, sums.id), tuning.advisorCaching),
  };
}

/** The days of logs that a basis stands for, and when it began if it replaced something. Null where it is mostly undated. */
export function spanOf(basis: Basis, sums: WorkloadSums, traffic: Traffic) {
  const activity = Activity.of([...basis.calls, ...basis.passes].map((group) => group.activity));
  if (activity.dated <= activity.undated) return null;
  const daysFrom = (start: number) => Math.max(1, Math.ceil((traffic.last - start) / DAY_MS));
  const side = basis.calls.length > 0 ? sums.calls : sums.passes;
  if (side.some((group) => !group.isCurrent)) {
    // Rows that do not show their setting stay in the basis, and must not date the change.
    const replacedAt = Activity.of(side.filter((group) => !group.isCurrent).map((group) => group.activity)).last;
    return { days: daysFrom(activity.first), since: activity.first >= replacedAt - DAY_MS ? activity.first : null };
  }
  const least = activity.activeDays < REGULAR_FROM_DAYS ? Math.min(MONTH_DAYS, daysFrom(traffic.first)) : 1;
  return { days: Math.max(daysFrom(activity.first), least), since: null };
}
