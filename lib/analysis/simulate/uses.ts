import { count, counted, dollars, percent, sentences } from "@/lib/format";
import { shareOf, usd } from "@/lib/usage/pricing/money";
import { type Basis, callFields, NO_QUALITY, toolFields, verdictOnCalls } from "./basis";
import { pricedCalls } from "./call-group";
import { type CallLimits, LIMITS_TRIED } from "./limit-sums";
import { reachNote } from "./notes";
import { Sums } from "./sums";

/** How many calls the limits would have stopped, and what that would save. */
export function droppedBy(basis: Basis, limits: CallLimits) {
  const [groups, pricing] = [basis.calls, basis.callPricing()];
  const all = pricedCalls(groups);
  const kept = Sums.of(groups.map((group) => group.limits.keptBy(limits)));
  return { dropped: all.rows - kept.rows, saving: all.cost(pricing) - kept.cost(pricing) };
}

function verdictOn(basis: Basis, limits: CallLimits): string {
  const { dropped, saving } = droppedBy(basis, limits);
  const { maxUses, perConversation } = limits;
  if (maxUses && !perConversation && basis.calls.every((group) => group.settings.max_uses === maxUses) && !dropped)
    return `max_uses is ${maxUses} today, so nothing would change.`;
  const names = [
    maxUses && `a max_uses of ${maxUses}`,
    perConversation && `a limit of ${counted(perConversation, "call")} a conversation`,
  ];
  const logged = basis.callCost();
  const effect = dropped
    ? `${count(dropped)} of ${counted(pricedCalls(basis.calls).rows, "call")}, saving ${dollars(usd(saving))} (${percent(shareOf(saving, logged))} of ${dollars(usd(logged))})`
    : "no call";
  return sentences(
    `Setting ${names.filter(Boolean).join(" and ")} would have dropped ${effect}.`,
    reachNote([saving, droppedBy(basis.withoutSettings(), limits).saving]),
  );
}

export function simulateUses(basis: Basis, limits: CallLimits) {
  const logged = basis.callCost();
  const { dropped, saving } = droppedBy(basis, limits);
  return {
    verdict: verdictOnCalls(basis, (today) => verdictOn(today, limits)),
    max_uses: limits.maxUses ?? null,
    per_conversation: limits.perConversation ?? null,
    ...callFields(basis),
    calls_dropped: dropped,
    cost_usd: usd(logged - saving),
    saving_usd: usd(saving),
    saving_without_setting_usd: usd(droppedBy(basis.withoutSettings(), limits).saving),
    curve: LIMITS_TRIED.map((limit) => {
      const byTurn = droppedBy(basis, { maxUses: limit });
      const byConversation = droppedBy(basis, { perConversation: limit });
      return {
        limit,
        max_uses_dropped: byTurn.dropped,
        max_uses_saving_usd: usd(byTurn.saving),
        per_conversation_dropped: byConversation.dropped,
        per_conversation_saving_usd: usd(byConversation.saving),
      };
    }),
    ...toolFields(basis),
    assumptions: [
      "The first calls of each turn or conversation are kept. A turn goes on across responses that end in pause_turn or tool_use.",
      "With less advice the executor may need more turns, which would cost more.",
      NO_QUALITY,
    ],
  };
}
