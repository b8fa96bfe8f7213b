import { memoized, sumOf } from "@/lib/collections";
import type { Money } from "@/lib/usage/pricing/money";
import { sumMoney } from "@/lib/usage/pricing/money";
import type { Rates } from "@/lib/usage/pricing/price-book";
import { costOf } from "@/lib/usage/pricing/price-book";
import { noTokens } from "@/lib/usage/tokens";
import type { Prompt } from "../chains";
import { cacheUseOf } from "../chains";
import { gapBefore, isPriced } from "../conversation";
import type { Lever } from "../lever";
import type { Caching } from "../sums";
import { CACHING_SETTINGS, Sums, sumsAt, tokensUnder } from "../sums";
import type { Group } from "../traffic";

export const LONGEST_CHAIN_SHOWN = 10;

const ownOf = memoized((_: Group) => ({
  /** By the length of a call's chain, and then by its number in it. */
  chains: [] as Sums[][],
  counts: { known: 0, assumedGaps: 0, read: 0, "5m": 0, "1h": 0, clearingThinking: 0, switched: 0 },
}));

/** Of priced calls: those in a known conversation, those that read, those that would hit under each TTL, and so on. */
export const countCalls = (groups: Group[], what: keyof ReturnType<typeof ownOf>["counts"]) =>
  sumOf(groups, (group) => ownOf(group).counts[what]);

export const advisorCaching: Lever<{ caching?: Caching }> = {
  add({ calls, known }) {
    for (const call of calls) {
      const { group, labels, previous } = call;
      if (!group || !isPriced(call)) continue;
      const { chains, counts } = ownOf(group);
      const length = Math.min(call.chainLength, LONGEST_CHAIN_SHOWN);
      chains[length] ??= [];
      sumsAt(chains[length], Math.min(call.numberInChain, LONGEST_CHAIN_SHOWN + 1)).add(call);
      if (known) counts.known++;
      if (previous && gapBefore(call) === null) counts.assumedGaps++;
      if (call.tokens.cache_read > 0) counts.read++;
      if (call.read5m > 0) counts["5m"]++;
      if (call.read1h > 0) counts["1h"]++;
      if (labels.options && previous?.labels.options && labels.options.caching !== previous.labels.options.caching)
        counts.switched++;
      const clearsByDefault =
        group.workload.executor === "claude-haiku-4-5" && labels.thinking && !labels.clearThinking;
      if (labels.clearThinking === "some" || clearsByDefault) counts.clearingThinking++;
    }
  },

  apply: (parts, { isCalls, ran }, { caching }) =>
    !isCalls || !caching || caching === ran.caching
      ? parts
      : parts.map((part) => {
          const { read5m, read1h, broken } = part.sum;
          const use = { ...part.sum, read5m: read5m - broken.read5m, read1h: read1h - broken.read1h };
          return { ...part, tokens: tokensUnder(use, caching) };
        }),
};

export type CachingCosts = Record<Caching, Money>;

export const byCaching = <Value>(figureOf: (setting: Caching) => Value) =>
  Object.fromEntries(CACHING_SETTINGS.map((setting) => [setting, figureOf(setting)])) as Record<Caching, Value>;

/**
 * The calls' cost under each setting as `cacheUseOf` predicts it, whatever they really read. For calls that were
 * cached, the difference from the logged cost is the prediction's error.
 */
export const costsByRule = (sums: Sums) => byCaching((setting) => sums.cost((sum) => tokensUnder(sum, setting)));

/** The simpler setting wins a tie. */
export const cheapest = (costs: CachingCosts) =>
  CACHING_SETTINGS.reduce((best, next) => (costs[next] < costs[best] ? next : best));

export const chainsOfLength = (groups: Group[], length: number) =>
  Sums.of(groups.flatMap((group) => ownOf(group).chains[length] ?? []));

/** The fewest calls at which caching pays, tried on the first calls of every chain that is long enough. */
export function breakEven(groups: Group[]) {
  for (let calls = 2; calls <= LONGEST_CHAIN_SHOWN; calls++) {
    const longEnough = groups.flatMap((group) => ownOf(group).chains.slice(calls));
    const ttl = cheapest(costsByRule(Sums.of(longEnough.flatMap((chain) => chain?.slice(0, calls + 1) ?? []))));
    if (ttl !== "off") return { calls, ttl };
  }
  return null;
}

interface ChainShape {
  firstPrompt: number;
  growth: number;
  gapMs: number;
  minCachedPrompt: number;
  /** Rates can step up with the prompt's size. */
  ratesAt(prompt: number): Rates;
}

/** The prompt cost of a made-up chain after each call. It needs no data. */
export function costsOfChain({ firstPrompt, growth, gapMs, minCachedPrompt, ratesAt }: ChainShape): CachingCosts[] {
  const calls = Array.from(
    { length: LONGEST_CHAIN_SHOWN },
    (_, index): Prompt => ({
      tokens: { ...noTokens(), input: firstPrompt + index * growth },
      at: 1 + index * gapMs,
      compactions: 0,
    }),
  );
  const uses = calls.map((call, index) => ({ ...call, ...cacheUseOf(call, calls[index - 1], minCachedPrompt) }));
  return uses.map((_, last) =>
    byCaching((setting) =>
      sumMoney(uses.slice(0, last + 1), (use) => costOf(tokensUnder(use, setting), ratesAt(use.tokens.input))),
    ),
  );
}
