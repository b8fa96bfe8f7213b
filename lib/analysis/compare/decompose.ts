import type { Sums } from "@/lib/analysis/replay";
import type { Money } from "@/lib/usage/pricing/money";
import { promptOf } from "@/lib/usage/tokens";
import { scaled, stepsBetween } from "./factors";

/** One side of a comparison. Calls are the priced ones; conversations are those that offered or consulted the advisor. */
export interface Side {
  conversations: number;
  calls: number;
  promptTokens: number;
  outputTokens: number;
  promptCost: Money;
  outputCost: Money;
}

export const PARTS = ["conversations", "calls_per_conversation", "prompt_size", "advice_length", "rate"] as const;
export type Part = (typeof PARTS)[number];

export function sideOf(conversations: number, allCalls: Sums): Side {
  const calls = allCalls.priced();
  const tokens = calls.tokens();
  return {
    conversations,
    calls: calls.rows,
    promptTokens: promptOf(tokens),
    outputTokens: tokens.output,
    promptCost: calls.cost() - calls.outputCost(),
    outputCost: calls.outputCost(),
  };
}

export const advisorCostOf = (side: Side) => side.promptCost + side.outputCost;

/**
 * Splits the change in advisor spend by moving from one side to the other a factor at a time, in the order of PARTS.
 */
export function decompose(before: Side, after: Side): Record<Part, Money> {
  const [start, end] = [advisorCostOf(before), advisorCostOf(after)];
  let steps = [before.conversations === 0 ? end : start, end, end, end];
  if (before.calls > 0) {
    const prompts = scaled(before.promptCost, after.promptTokens, before.promptTokens);
    steps = [
      scaled(start, after.conversations, before.conversations),
      scaled(start, after.calls, before.calls),
      prompts + scaled(before.outputCost, after.calls, before.calls),
      prompts + scaled(before.outputCost, after.outputTokens, before.outputTokens),
    ];
  }
  return stepsBetween(PARTS, [start, ...steps, end]);
}
