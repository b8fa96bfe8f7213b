import { getOrCreate, groupBy, sumOf } from "@/lib/collections";
import { count, counted, dollars, percent } from "@/lib/format";
import { shareOf, usd } from "@/lib/usage/pricing/money";
import type { Call, Conversation, PricedCall } from "./conversation";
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
  // A call that max_uses stops takes nothing from the conversation's budget.
  const lastKept = new Map<Conversation, number>();
  const lastKeptIn = (conversation: Conversation) =>
    getOrCreate(lastKept, conversation, () => {
      const allowed = conversation.calls.filter((call) => !call.kind.tokenless && call.numberInTurn <= maxUses);
      return allowed[perConversation - 1]?.number ?? Infinity;
    });
  return calls.filter(
    (call) =>
      call.numberInTurn > maxUses || (call.number > perConversation && call.number > lastKeptIn(call.conversation)),
  );
}

/** What each limit on its own would drop and save. */
function curveOver(calls: PricedCall[], numberOf: (call: Call) => number) {
  const byNumber = [...groupBy(calls, numberOf)].map(([number, own]) => ({
    number,
    calls: own.length,
    cost: loggedCost(own),
  }));
  return (limit: number) => {
    const over = byNumber.filter(({ number }) => number > limit);
    return { dropped: sumOf(over, (row) => row.calls), saving: usd(loggedCost(over)) };
  };
}

export function simulateUses(traffic: Traffic, limits: CallLimits) {
  const { priced } = traffic;
  const logged = loggedCost(priced);
  const dropped = droppedBy(priced, limits);
  const saving = loggedCost(dropped);
  const [perTurn, perConversation] = [
    curveOver(priced, (call) => call.numberInTurn),
    curveOver(priced, (call) => call.number),
  ];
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
      const byTurn = perTurn(index + 1);
      const byConversation = perConversation(index + 1);
      return {
        limit: index + 1,
        max_uses_dropped: byTurn.dropped,
        max_uses_saving_usd: byTurn.saving,
        per_conversation_dropped: byConversation.dropped,
        per_conversation_saving_usd: byConversation.saving,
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
