import { memoized, ratio, sumOf } from "@/lib/collections";
import { sumMoney } from "@/lib/usage/pricing/money";
import type { Tokens } from "@/lib/usage/tokens";
import { MISSED_PARTS_PER_TOKEN } from "@/lib/usage/tokens";
import { isPriced } from "../conversation";
import type { Lever } from "../lever";
import { isExecutorPass } from "../rate-class";
import type { Caching, Sum } from "../sums";
import { tokensUnder } from "../sums";
import type { Group } from "../traffic";

interface Settings {
  executor_cache?: Caching;
  subagent_cache?: Caching;
  /** As if the start of the prompt had never changed. */
  mended?: boolean;
}

const countsOf = memoized((_: Group) => ({ passes: 0, known: 0, chained: 0, predicted: 0 }));

/** Of the executor's priced passes: all, those in a known conversation or after another, or those that went as predicted. */
export const countPasses = (groups: Group[], what: keyof ReturnType<typeof countsOf> = "passes") =>
  sumOf(groups, (group) => countsOf(group)[what]);

export const ttlOf = ({ isSubagent }: Group, settings: Settings) =>
  settings[isSubagent ? "subagent_cache" : "executor_cache"];

/** A sum's tokens if the prefix had never changed: what those misses paid for again becomes cache reads. */
function mendedTokens({ tokens, broken }: Sum): Tokens {
  const mended = { ...tokens };
  for (const field of ["input", "write_5m", "write_1h"] as const) {
    const moved = Math.round(broken[field] / MISSED_PARTS_PER_TOKEN);
    mended[field] -= moved;
    mended.cache_read += moved;
  }
  return mended;
}

export const executorCache: Lever<Settings> = {
  add({ passes, known }) {
    for (const pass of passes) {
      if (!pass.group || !pass.rateClass.isExecutorPass || !isPriced(pass)) continue;
      const counts = countsOf(pass.group);
      counts.passes++;
      if (known) counts.known++;
      if (pass.isChained) counts.chained++;
      if (pass.wasPredicted) counts.predicted++;
    }
  },

  apply(parts, group, settings) {
    const [from, to, { mended }] = [ttlOf(group, group.ran), ttlOf(group, settings), settings];
    // A lone request reads what other conversations wrote. The logs do not show how long ago, so 5m may not do for it.
    const staysAsLogged = !to || to === from || (from === "1h" && to === "5m" && !group.isChained);
    if (group.isCalls || (staysAsLogged && !mended)) return parts;
    return parts.map((part) => {
      const { sum } = part;
      if (!sum.rateClass.isExecutorPass) return part;
      if (staysAsLogged) return { ...part, tokens: mendedTokens(sum) };
      const reads = (field: "read5m" | "read1h") => sum[field] + (mended ? sum.broken[field] : 0);
      return { ...part, tokens: tokensUnder({ ...sum, read5m: reads("read5m"), read1h: reads("read1h") }, to) };
    });
  },
};

/**
 * Sets the rule that a pass reads the prompt before it, if that is within the TTL, against the prompts' logged cost.
 * The rule is not told of the logged misses, so a prefix that keeps changing makes it fail.
 */
export function executorFit(groups: Group[]) {
  const cached = groups.filter((group) => (ttlOf(group, group.ran) ?? "off") !== "off");
  const requests = countPasses(cached, "chained");
  const promptCost = (tokensOf: (sum: Sum, group: Group) => Tokens) =>
    sumMoney(cached, (group) =>
      group.sums.where(isExecutorPass).cost((sum) => ({ ...tokensOf(sum, group), output: 0, searches: 0 })),
    );
  return {
    requests,
    predictedShare: ratio(countPasses(cached, "predicted"), requests) ?? 0,
    logged: promptCost((sum) => sum.tokens),
    simulated: promptCost((sum, group) =>
      tokensUnder({ ...sum, read5m: sum.predicted, read1h: sum.predicted }, ttlOf(group, group.ran)),
    ),
  };
}
