import { count, counted, dollars, percent } from "@/lib/format";
import { shareOf, usd } from "@/lib/usage/pricing/money";
import { basisOf, currentSettings, NO_CALLS, NO_QUALITY, withoutSettings } from "./basis";
import { type CallGroup, pricedCalls } from "./call-group";
import { type CallLimits, LIMITS_TRIED } from "./limit-sums";
import { type Pricing, Sums } from "./sums";

/** How many calls the limits would have stopped, and what that would save. */
export function droppedBy(groups: CallGroup[], limits: CallLimits, pricing: Pricing = {}) {
  const all = pricedCalls(groups);
  const kept = Sums.of(groups.map((group) => group.limits.keptBy(limits)));
  return { dropped: all.rows - kept.rows, saving: all.cost(pricing) - kept.cost(pricing) };
}

export function simulateUses(groups: CallGroup[], limits: CallLimits) {
  const priced = pricedCalls(groups);
  const logged = priced.cost();
  const { dropped, saving } = droppedBy(groups, limits);
  const names = [
    limits.maxUses && `a max_uses of ${limits.maxUses}`,
    limits.perConversation && `a budget of ${counted(limits.perConversation, "call")} a conversation`,
  ];
  const effect = dropped
    ? `${count(dropped)} of ${counted(priced.rows, "call")}, saving ${dollars(usd(saving))} (${percent(shareOf(saving, logged))} of advisor spend)`
    : "no call";
  return {
    verdict: priced.rows ? `Setting ${names.filter(Boolean).join(" and ")} would have dropped ${effect}.` : NO_CALLS,
    max_uses: limits.maxUses ?? null,
    per_conversation: limits.perConversation ?? null,
    ...basisOf(groups),
    calls_dropped: dropped,
    cost_usd: usd(logged - saving),
    saving_usd: usd(saving),
    saving_without_setting_usd: usd(droppedBy(withoutSettings(groups), limits).saving),
    curve: LIMITS_TRIED.map((limit) => {
      const byTurn = droppedBy(groups, { maxUses: limit });
      const byConversation = droppedBy(groups, { perConversation: limit });
      return {
        limit,
        max_uses_dropped: byTurn.dropped,
        max_uses_saving_usd: usd(byTurn.saving),
        per_conversation_dropped: byConversation.dropped,
        per_conversation_saving_usd: usd(byConversation.saving),
      };
    }),
    tool: currentSettings(groups),
    assumptions: [
      "The first calls of each turn or conversation are kept. A turn goes on across responses that end in pause_turn or tool_use.",
      "With less advice the executor may need more turns, which would cost more.",
      NO_QUALITY,
    ],
  };
}
