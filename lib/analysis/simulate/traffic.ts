import { countOf, getOrCreate } from "@/lib/collections";
import { type Money, sumMoney, usd } from "@/lib/usage/pricing/money";
import { costOf, type PriceBook, type Rates } from "@/lib/usage/pricing/price-book";
import { hasAdvisorOptions, isUnmetered } from "@/lib/usage/row";
import { addTokens, noTokens, type Tokens } from "@/lib/usage/tokens";
import { type Call, type Conversation, isPriced, type Pass, type PricedCall } from "./conversation";

/** Whole conversations to replay, and the part of them that a query counts. */
export interface Traffic {
  book: PriceBook;
  /** All that offered or consulted the advisor, counted or not. */
  conversations: Conversation[];
  calls: Call[];
  priced: PricedCall[];
  passes: Pass[];
}

export function trafficOf(
  conversations: Conversation[],
  book: PriceBook,
  counts: (row: Call | Pass) => boolean,
): Traffic {
  const calls: Call[] = [];
  const passes: Pass[] = [];
  for (const conversation of conversations) {
    for (const call of conversation.calls) if (counts(call)) calls.push(call);
    for (const pass of conversation.passes) if (counts(pass)) passes.push(pass);
  }
  return { book, conversations, calls, priced: calls.filter(isPriced), passes };
}

export const loggedCost = (rows: { cost: Money | null }[]) => sumMoney(rows, (row) => row.cost);

/** What the calls would cost with other tokens, each at its own rates. */
export function costWith(calls: PricedCall[], tokensOf: (call: PricedCall) => Tokens): Money {
  const byRates = new Map<Rates, Tokens>();
  for (const call of calls) addTokens(getOrCreate(byRates, call.rates, noTokens), tokensOf(call));
  return sumMoney(byRates, ([rates, tokens]) => costOf(tokens, rates));
}

export const outputCost = (calls: PricedCall[]) =>
  costWith(calls, (call) => ({ ...noTokens(), output: call.tokens.output }));

/** The calls from Claude Code and Managed Agents, which have no cap, caching or `max_uses` to set. */
export const withoutSettings = (calls: PricedCall[]) => calls.filter((call) => !hasAdvisorOptions(call.labels));

/** What every simulation of the advisor's calls starts with. */
export function basisOf({ calls, priced }: Traffic) {
  return {
    calls: priced.length,
    logged_usd: usd(loggedCost(priced)),
    left_out: {
      unpriced: countOf(calls, (call) => call.cost === null && !call.kind.tokenless),
      unmetered: countOf(calls, (call) => isUnmetered(call.kind)),
      failed: countOf(calls, (call) => call.kind.outcome === "failed"),
      unanswered: countOf(calls, (call) => call.kind.outcome === "unanswered"),
    },
    calls_without_setting: withoutSettings(priced).length,
  };
}

export const NO_CALLS = "There are no priced advisor calls to replay.";
export const NO_QUALITY = "It replays cost only, and does not predict the quality of the answers.";
