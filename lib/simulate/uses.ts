import { count, counted, dollars, percent } from "@/lib/format";
import { shareOf, usd } from "@/lib/pricing/money";
import type { Call, PricedCall } from "./conversation";
import { currentSettings } from "./tool-definition";
import { basisOf, loggedCost, NO_CALLS, NO_QUALITY, type Traffic, withoutSettings } from "./traffic";

export interface CallLimits {
  maxUses?: number;
  perConversation?: number;
}

const LARGEST_LIMIT_SHOWN = 8;

/** Which of the calls the limits would have stopped. Limits run over whole conversations, counted or not. */
export function droppedBy(
  calls: PricedCall[],
  { maxUses = Infinity, perConversation = Infinity }: CallLimits,
): PricedCall[] {
  const dropped = new Set<Call>();
  const tightest = Math.min(maxUses, perConversation);
  let latest: Call["conversation"] | undefined;
  for (const { conversation } of calls) {
    if (conversation === latest || conversation.calls.length <= tightest) continue;
    latest = conversation;
    const keptInTurn = new Map<number, number>();
    let kept = 0;
    for (const call of conversation.calls) {
      if (call.class.tokenless) continue;
      const inTurn = keptInTurn.get(call.turn) ?? 0;
      if (inTurn >= maxUses || kept >= perConversation) dropped.add(call);
      else {
        keptInTurn.set(call.turn, inTurn + 1);
        kept++;
      }
    }
  }
  return calls.filter((call) => dropped.has(call));
}

export function simulateUses(traffic: Traffic, limits: CallLimits) {
  const { priced } = traffic;
  const logged = loggedCost(priced);
  const dropped = droppedBy(priced, limits);
  const saving = loggedCost(dropped);
  const names = [
    limits.maxUses && `a max_uses of ${limits.maxUses}`,
    limits.perConversation && `a budget of ${counted(limits.perConversation, "call")} a conversation`,
  ];
  const effect = dropped.length
    ? `${count(dropped.length)} of ${counted(priced.length, "call")}, saving ${dollars(usd(saving))} (${percent(shareOf(saving, logged))} of advisor spend)`
    : "no call";
  return {
    verdict: priced.length ? `Setting ${names.filter(Boolean).join(" and ")} would have dropped ${effect}.` : NO_CALLS,
    max_uses: limits.maxUses ?? null,
    per_conversation: limits.perConversation ?? null,
    ...basisOf(traffic),
    calls_dropped: dropped.length,
    cost_usd: usd(logged - saving),
    saving_usd: usd(saving),
    saving_without_setting_usd: usd(loggedCost(withoutSettings(dropped))),
    curve: Array.from({ length: LARGEST_LIMIT_SHOWN }, (_, index) => {
      const byTurn = droppedBy(priced, { maxUses: index + 1 });
      const byConversation = droppedBy(priced, { perConversation: index + 1 });
      return {
        limit: index + 1,
        max_uses_dropped: byTurn.length,
        max_uses_saving_usd: usd(loggedCost(byTurn)),
        per_conversation_dropped: byConversation.length,
        per_conversation_saving_usd: usd(loggedCost(byConversation)),
      };
    }),
    tool: currentSettings(priced),
    assumptions: [
      "The first calls of each turn or conversation are kept. A turn goes on across responses that end in pause_turn or tool_use.",
      "With less advice the executor may need more turns, which would cost more.",
      NO_QUALITY,
    ],
  };
}
