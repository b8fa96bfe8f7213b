// What every simulation says of the advisor calls that it replays.

import { usualValue } from "@/lib/analysis/plans";
import type { Group, Scenario } from "@/lib/analysis/replay";
import { costUnder, sumsOf, workloadName } from "@/lib/analysis/replay";
import { ascending, groupBy } from "@/lib/collections";
import { usd } from "@/lib/usage/pricing/money";
import { hasAdvisorOptions, isUnmetered } from "@/lib/usage/row";
import { withoutSettings } from "./replay";

export const NO_CALLS = "There are no priced advisor calls to replay.";

export function callFields(calls: Group[], base: Scenario) {
  const all = sumsOf(calls);
  return {
    calls: all.priced().rows,
    logged_usd: usd(costUnder(calls, base)[0]),
    left_out: {
      unpriced: all.where((kind, { rates }) => !rates && !kind.tokenless).rows,
      unmetered: all.where(isUnmetered).rows,
      failed: all.where((kind) => kind.outcome === "failed").rows,
      unanswered: all.where((kind) => kind.outcome === "unanswered").rows,
    },
    calls_without_setting: sumsOf(withoutSettings(calls)).priced().rows,
  };
}

/** The advisor tool as most of some calls had it. */
export function usualTool(model: string, calls: Group[], ttl = usualValue(calls, "caching")) {
  return {
    model,
    max_tokens: usualValue(calls, "max_tokens") ?? undefined,
    max_uses: usualValue(calls, "max_uses") ?? undefined,
    caching: ttl === "off" ? undefined : ttl,
  };
}

/** The usual tool of one workload that can set one: by default the busiest. */
export function toolFields(
  calls: Group[],
  base: Scenario,
  rankOf = (own: Group[]) => BigInt(sumsOf(own).priced().rows),
) {
  const settable = calls.filter(({ workload }) => hasAdvisorOptions(workload.owner));
  const [workload, own = []] =
    [...groupBy(settable, (group) => group.workload)].sort(([, a], [, b]) => ascending(rankOf(b), rankOf(a)))[0] ?? [];
  return {
    tool: usualTool(workload?.advisor ?? "claude-opus-5-5", own, base.caching),
    tool_workload: workload ? workloadName(workload) : null,
  };
}
