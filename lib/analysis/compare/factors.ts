import type { Entry } from "@/lib/query/entries";
import { divide, type Money } from "@/lib/usage/pricing/money";
import { promptOf, writesOf } from "@/lib/usage/tokens";

export const FACTORS = ["volume", "prompt_size", "cache", "output", "model", "advisor"] as const;
export type Factor = (typeof FACTORS)[number];
export type Split = Record<Factor, Money>;

/** The sums that explain a cost. All but `advisorCost` are of the rows that are not the advisor's. */
export function usageOf(entries: Iterable<Entry>) {
  const usage = {
    requests: 0n,
    prompt: 0n,
    output: 0n,
    cacheRead: 0n,
    cacheWrite: 0n,
    pricedPrompt: 0n,
    promptCost: 0n,
    /** What the prompts would have cost with no caching. */
    uncachedCost: 0n,
    outputCost: 0n,
    advisorCost: 0n,
    cost: 0n,
  };
  for (const { kind, rows, tokens, rates, cost } of entries) {
    usage.cost += cost ?? 0n;
    if (kind.role === "advisor") usage.advisorCost += cost ?? 0n;
    if (kind.role === "advisor" || kind.tokenless) continue;
    const prompt = BigInt(promptOf(tokens));
    usage.requests += BigInt(rows);
    usage.prompt += prompt;
    usage.output += BigInt(tokens.output);
    usage.cacheRead += BigInt(tokens.cache_read);
    usage.cacheWrite += BigInt(writesOf(tokens));
    if (!rates) continue;
    let promptCost = 0n;
    for (const field of ["input", "cache_read", "write_5m", "write_1h"] as const)
      promptCost += BigInt(tokens[field]) * rates[field];
    usage.pricedPrompt += prompt;
    usage.promptCost += promptCost;
    usage.uncachedCost += prompt * rates.input;
    usage.outputCost += (cost ?? 0n) - promptCost;
  }
  return usage;
}

export type Usage = ReturnType<typeof usageOf>;

export const splitWith = (amountOf: (factor: Factor, index: number) => Money) =>
  Object.fromEntries(FACTORS.map((factor, index) => [factor, amountOf(factor, index)])) as Split;

/** With nothing to scale from, the amount stays, and the difference falls to a later factor. */
export function scaled(amount: Money, to: bigint | number, from: bigint | number): Money {
  return BigInt(from) === 0n || to === from ? amount : divide(amount * BigInt(to), from);
}

/** Each factor's part is the step between two totals, so the parts add up exactly. */
export const stepsBetween = <Name extends string>(names: readonly Name[], totals: Money[]) =>
  Object.fromEntries(
    names.map((name, index) => [name, (totals[index + 1] as Money) - (totals[index] as Money)]),
  ) as Record<Name, Money>;

/**
 * Splits a change in spend by moving from one side to the other a factor at a time, in the order of FACTORS.
 */
export function splitChange(before: Usage, after: Usage): Split {
  if (before.requests === 0n || after.requests === 0n) {
    const only = before.requests + after.requests === 0n ? "advisor" : "volume";
    return splitWith((factor) => (factor === only ? after.cost - before.cost : 0n));
  }
  const atVolume = (amount: Money) => scaled(amount, after.requests, before.requests);
  const advisor = atVolume(before.advisorCost);
  const outputAtVolume = atVolume(before.outputCost);
  const atPromptSize = scaled(before.promptCost, after.prompt, before.prompt);
  // The later side's use of the cache, at the earlier side's price for a token.
  const atCaching = after.uncachedCost
    ? scaled(scaled(before.uncachedCost, after.prompt, before.prompt), after.promptCost, after.uncachedCost)
    : atPromptSize;
  const totals = [
    before.cost,
    atVolume(before.promptCost) + outputAtVolume + advisor,
    atPromptSize + outputAtVolume + advisor,
    atCaching + outputAtVolume + advisor,
    atCaching + scaled(before.outputCost, after.output, before.output) + advisor,
    after.cost - after.advisorCost + advisor,
    after.cost,
  ];
  return stepsBetween(FACTORS, totals);
}

export const totalOfSplit = (split: Split) => FACTORS.reduce((total, factor) => total + split[factor], 0n);

/** The factor that did most to move spend the way that it went. */
export function mainFactor(split: Split): Factor {
  const sign = totalOfSplit(split) < 0n ? -1n : 1n;
  return FACTORS.reduce((main, factor) => (sign * split[factor] > sign * split[main] ? factor : main));
}
