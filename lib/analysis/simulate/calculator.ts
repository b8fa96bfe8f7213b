import { usd } from "@/lib/usage/pricing/money";
import { costOf, type Rates } from "@/lib/usage/pricing/price-book";
import { noTokens } from "@/lib/usage/tokens";
import { cacheUseOf, type Prompt } from "./cache-replay";
import { CACHING_SETTINGS, tokensUnder } from "./sums";

export interface ChainShape {
  firstPrompt: number;
  growth: number;
  gapMs: number;
  minCachedPrompt: number;
  /** Rates can step up with the prompt's size. */
  ratesAt(prompt: number): Rates;
}

const LONGEST_CHAIN = 10;

/** The prompt cost of a made-up conversation after each call, by the same rules as the replay. Needs no data. */
export function calculateCaching({ firstPrompt, growth, gapMs, minCachedPrompt, ratesAt }: ChainShape) {
  const totals = { off: 0n, "5m": 0n, "1h": 0n };
  let previous: Prompt | undefined;
  const curve = Array.from({ length: LONGEST_CHAIN }, (_, index) => {
    const input = firstPrompt + index * growth;
    const call = { tokens: { ...noTokens(), input }, at: 1 + index * gapMs, compactions: 0 };
    const use = { ...call, ...cacheUseOf(call, previous, minCachedPrompt) };
    previous = call;
    for (const setting of CACHING_SETTINGS) totals[setting] += costOf(tokensUnder(use, setting), ratesAt(input));
    return { calls: index + 1, ...totals };
  });
  const breakEven = (ttl: "5m" | "1h") => curve.find((point) => point[ttl] < point.off)?.calls ?? null;
  return {
    break_even_calls: { "5m": breakEven("5m"), "1h": breakEven("1h") },
    curve: curve.map((point) => ({
      calls: point.calls,
      off_usd: usd(point.off),
      ttl_5m_usd: usd(point["5m"]),
      ttl_1h_usd: usd(point["1h"]),
    })),
  };
}
