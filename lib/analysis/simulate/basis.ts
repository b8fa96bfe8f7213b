import { groupBy } from "@/lib/collections";
import { usd } from "@/lib/usage/pricing/money";
import { hasAdvisorOptions, isUnmetered } from "@/lib/usage/row";
import { allCalls, type CallGroup, pricedCalls } from "./call-group";
import type { ToolSettings } from "./tool-definition";

export const NO_CALLS = "There are no priced advisor calls to replay.";
export const NO_QUALITY = "It replays cost only, and does not predict the quality of the answers.";

/** The calls from Claude Code and Managed Agents, which have no cap, caching or `max_uses` to set. */
export const withoutSettings = (groups: CallGroup[]) =>
  groups.filter((group) => !hasAdvisorOptions(group.workload.team));

/** What every simulation of the advisor's calls starts with. */
export function basisOf(groups: CallGroup[]) {
  const calls = allCalls(groups);
  return {
    calls: calls.priced().rows,
    logged_usd: usd(calls.cost()),
    left_out: {
      unpriced: calls.where((kind, { rates }) => !rates && !kind.tokenless).rows,
      unmetered: calls.where(isUnmetered).rows,
      failed: calls.where((kind) => kind.outcome === "failed").rows,
      unanswered: calls.where((kind) => kind.outcome === "unanswered").rows,
    },
    calls_without_setting: pricedCalls(withoutSettings(groups)).rows,
  };
}

/** The latest settings of the most used advisor, so that a copied definition changes one thing only. */
export function currentSettings(groups: CallGroup[]): ToolSettings {
  const [mostUsed] = [...groupBy(groups, (group) => group.settings.advisor).values()].sort(
    (a, b) => pricedCalls(b).rows - pricedCalls(a).rows,
  );
  const newest = mostUsed?.reduce((last, group) => (group.latest.at >= last.latest.at ? group : last));
  return { model: newest?.settings.advisor ?? "claude-opus-5-5", ...newest?.latest.options };
}
