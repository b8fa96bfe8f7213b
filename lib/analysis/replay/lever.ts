import type { Rates } from "@/lib/usage/pricing/price-book";
import type { Tokens } from "@/lib/usage/tokens";
import type { Conversation } from "./conversation";
import type { Sum, Sums } from "./sums";
import type { Group } from "./traffic";

/** One sum of priced rows, on its way through the levers. */
export interface Part {
  sum: Sum;
  tokens: Tokens;
  rates: Rates;
  /** The high end of a range is priced with this many output tokens, and then multiplied by `dearestFactor`. */
  longestOutput?: number;
  dearestFactor?: string;
  /** For a part that counts at one end of the range alone: 0 is the low one. */
  end?: number;
  /** For a part that corrects the others: what of its tokens is billed, which may be negative. */
  billed?(tokens: Tokens): Tokens;
}

/** The settings that a replay must be told of beforehand, since it cannot price them from the sums that it always keeps. */
export interface Asked {
  max_uses?: number;
  compact_at?: number;
  per_conversation?: number;
  alone?: string;
}

/** One kind of setting that a scenario can change. */
export interface Lever<Settings> {
  /** Adds a conversation to the lever's own sums. The rows that count have a `group`. */
  add?(conversation: Conversation, asked: Asked): void;
  /**
   * Changes a group's parts to what they would be under the settings. Where the group ran under these settings already,
   * the cost must not change.
   */
  apply(parts: Part[], group: Group, settings: Settings): Part[];
}

export const partsOf = (sums: Sums | undefined, billed?: Part["billed"]): Part[] =>
  (sums?.list() ?? []).flatMap((sum) =>
    sum.rateClass.rates ? { sum, tokens: sum.tokens, rates: sum.rateClass.rates, billed } : [],
  );
