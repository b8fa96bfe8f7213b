import { groupBy, ratio, sumOf } from "@/lib/collections";
import { type Money, shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import type { Basis } from "./basis";
import { type CachingCosts, FIT_TOLERANCE } from "./caching";
import { isPrefixMiss } from "./executor-chain";
import type { PassGroup } from "./pass-group";
import { CACHING_SETTINGS, type Caching, Sums } from "./sums";
import { isExecutorPass } from "./tariff";

/** The share of hits and misses that the rule must foretell for the replay to fit. */
const LEAST_FORETOLD = 0.9;

export const countPasses = (groups: PassGroup[], what: keyof PassGroup["counts"]) =>
  sumOf(groups, (group) => group.counts[what]);

export const passSums = (groups: PassGroup[]) => Sums.of(groups.flatMap((group) => [group.afterAdvice, group.others]));

/** The cost of the passes that a replay can change. */
export const executorCost = (basis: Basis) =>
  sumMoney(basis.passes, (group) => group.sums.where(isExecutorPass).cost(basis.passPricing(group)));

export function executorCosts(basis: Basis): CachingCosts {
  const under = (ttl: Caching) => executorCost(basis.with({ executorCaching: { main: ttl, subagent: ttl } }));
  return { off: under("off"), "5m": under("5m"), "1h": under("1h") };
}

/** What a steady start of the prompt would save. */
export function mending(basis: Basis) {
  return {
    misses: passSums(basis.passes).priced().where(isPrefixMiss),
    saving: executorCost(basis) - executorCost(basis.with({ mended: true })),
  };
}

/** The setting that most of the passes ran under. */
function usualTtl(groups: PassGroup[]): Caching | undefined {
  return [...groupBy(groups, (group) => group.traits.ttl)]
    .filter(([ttl]) => ttl)
    .sort((a, b) => countPasses(b[1], "passes") - countPasses(a[1], "passes"))[0]?.[0];
}

/** The cheapest setting that one workload's main threads, or its subagents, can be given. */
export function chooseExecutorCaching(basis: Basis) {
  const groups = basis.passes;
  const passes = countPasses(groups, "passes");
  const from = usualTtl(groups);
  const [logged, costs] = [executorCost(basis), executorCosts(basis)];
  const isKnown = 2 * countPasses(groups, "inKnownConversation") >= passes;
  // Lone requests read what other conversations wrote, and the logs do not show how long ago.
  const canCompareTtls = isKnown && 3 * countPasses(groups, "chained") >= passes;
  const isApi = groups[0]?.workload.team.source === "api";
  const isChoice = (ttl: Caching) =>
    ttl === from || (ttl === "off" ? isApi : from === "off" || (from !== undefined && canCompareTtls));
  const costOf = (ttl: Caching): Money => (ttl === from && costs[ttl] > logged ? logged : costs[ttl]);
  const best = CACHING_SETTINGS.filter(isChoice).reduce<Caching | undefined>(
    (least, next) => (least === undefined || costOf(next) < costOf(least) ? next : least),
    from,
  );
  const saving = best ? logged - costOf(best) : 0n;
  const isConclusive = from !== undefined && (best !== from || (from === "off" ? isKnown : canCompareTtls));
  return { passes, from, logged, costs, best: isConclusive ? best : undefined, saving };
}

/**
 * Sets the rule that a pass reads the prompt before it, if that is within the TTL, against what the logs show. The
 * rule is not told of the logged misses, so a prefix that keeps changing makes it fail.
 */
export function executorFit(groups: PassGroup[]) {
  const cached = groups.filter(({ traits }) => traits.ttl && traits.ttl !== "off");
  const pairs = countPasses(cached, "chained");
  if (pairs === 0) return null;
  const promptCost = (group: PassGroup, caching?: Caching) => {
    const sums = group.sums.where(isExecutorPass);
    return sums.cost({ caching, byRule: true }) - sums.costWithoutPrompts({});
  };
  const logged = sumMoney(cached, (group) => promptCost(group));
  const simulated = sumMoney(cached, (group) => promptCost(group, group.traits.ttl));
  const error = shareOf(simulated - logged, logged) ?? 0;
  const foretold = ratio(countPasses(cached, "foretold"), pairs) ?? 0;
  return {
    fits: foretold >= LEAST_FORETOLD && Math.abs(error) <= FIT_TOLERANCE,
    requests: pairs,
    foretold_share: foretold,
    logged_usd: usd(logged),
    simulated_usd: usd(simulated),
    error,
  };
}
