import { ascending, countOf, groupBy } from "@/lib/collections";
import { dollars, percent } from "@/lib/format";
import { type Money, shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import { CACHING_SETTINGS, type Caching, isHit, loggedCaching, tokensUnder } from "./cache-replay";
import { gapBefore, type PricedCall } from "./conversation";
import { PUBLISHED } from "./published";
import { currentSettings } from "./tool-definition";
import { basisOf, costWith, loggedCost, NO_CALLS, NO_QUALITY, type Traffic, withoutSettings } from "./traffic";

const LONGEST_CHAIN_SHOWN = 10;

export type CachingCosts = Record<Caching, Money>;

const costUnder = (calls: PricedCall[], setting: Caching) => costWith(calls, (call) => tokensUnder(call, setting));

export function cachingCosts(calls: PricedCall[]): CachingCosts {
  return { off: costUnder(calls, "off"), "5m": costUnder(calls, "5m"), "1h": costUnder(calls, "1h") };
}

/** The simpler setting wins a tie. */
export const cheapest = (costs: CachingCosts) =>
  CACHING_SETTINGS.reduce((best, next) => (costs[next] < costs[best] ? next : best));

/** Where most calls have no known conversation, each stands alone and `off` wins by construction. */
export const canTellCaching = (calls: PricedCall[]) =>
  calls.length > 0 && 2 * countOf(calls, (call) => call.conversation.known) >= calls.length;

export function costRow(calls: PricedCall[]) {
  const costs = cachingCosts(calls);
  return {
    calls: calls.length,
    logged_usd: usd(loggedCost(calls)),
    off_usd: usd(costs.off),
    ttl_5m_usd: usd(costs["5m"]),
    ttl_1h_usd: usd(costs["1h"]),
    best: cheapest(costs),
  };
}

export function simulateCaching(traffic: Traffic) {
  const { priced } = traffic;
  const costs = cachingCosts(priced);
  const logged = loggedCost(priced);
  const fixed = withoutSettings(priced);
  const fixedSaving = (setting: Caching) => loggedCost(fixed) - costUnder(fixed, setting);
  const scenario = (setting: Caching) => ({
    cost_usd: usd(costs[setting]),
    hits: countOf(priced, (call) => isHit(call, setting)),
    saving_usd: usd(logged - costs[setting]),
    saving_without_setting_usd: usd(fixedSaving(setting)),
  });
  const best = cheapest(costs);
  const byLength = chainsByLength(priced);
  return {
    verdict: verdictOn(priced, costs, fixedSaving(best)),
    ...basisOf(traffic),
    best,
    conclusive: canTellCaching(priced),
    scenarios: { off: scenario("off"), "5m": scenario("5m"), "1h": scenario("1h") },
    assumed_gaps: countOf(priced, (call) => call.previous !== undefined && gapBefore(call) === null),
    break_even: breakEven(byLength),
    published_break_even_calls: PUBLISHED.cachingBreakEvenCalls,
    model_error: modelError(priced),
    by_model: [...groupBy(priced, (call) => call.model)]
      .sort((a, b) => b[1].length - a[1].length)
      .map(([advisor_model, calls]) => ({ advisor_model, ...costRow(calls) })),
    by_chain_length: byLength.map(({ length, calls, costs: own }) => ({
      chain_length: length,
      and_longer: length === LONGEST_CHAIN_SHOWN,
      calls,
      off_usd: usd(own.off),
      saving_5m_usd: usd(own.off - own["5m"]),
      saving_1h_usd: usd(own.off - own["1h"]),
      saving_5m: shareOf(own.off - own["5m"], own.off),
      saving_1h: shareOf(own.off - own["1h"], own.off),
    })),
    tool: currentSettings(priced),
    assumptions: [
      "A call hits the cache when the one before it in its thread was cached, within the TTL, no longer, and not compacted away.",
      "A gap that the logs do not show counts as within the TTL.",
      NO_QUALITY,
    ],
  };
}

function chainsByLength(calls: PricedCall[]) {
  return [...groupBy(calls, (call) => Math.min(call.chainLength, LONGEST_CHAIN_SHOWN))]
    .sort((a, b) => a[0] - b[0])
    .map(([length, own]) => ({ length, calls: own.length, costs: cachingCosts(own) }));
}

/** The shortest chains on which caching saves, provided that it also saves on all from that length up, together. */
function breakEven(byLength: ReturnType<typeof chainsByLength>) {
  for (const [index, { length, costs }] of byLength.entries()) {
    const savingFromHere = (ttl: Caching) => sumMoney(byLength.slice(index), (row) => row.costs.off - row.costs[ttl]);
    const [ttl] = (["5m", "1h"] as const)
      .filter((candidate) => costs[candidate] < costs.off && savingFromHere(candidate) > 0n)
      .sort((a, b) => ascending(savingFromHere(b), savingFromHere(a)));
    if (ttl) return { calls: length, ttl };
  }
  return null;
}

/** Calls that really were cached, replayed under their own setting. */
function modelError(calls: PricedCall[]) {
  const cached = calls.filter(
    (call) => call.labels.source !== "managed_agents" && (loggedCaching(call) ?? "off") !== "off",
  );
  if (cached.length === 0) return null;
  const logged = loggedCost(cached);
  const simulated = costWith(cached, (call) => tokensUnder(call, loggedCaching(call) as Caching));
  return {
    calls: cached.length,
    logged_usd: usd(logged),
    simulated_usd: usd(simulated),
    error: shareOf(simulated - logged, logged),
  };
}

function verdictOn(calls: PricedCall[], costs: CachingCosts, fixedSaving: Money): string {
  if (calls.length === 0) return NO_CALLS;
  if (!canTellCaching(calls)) {
    return "Cannot tell: most calls have no known conversation, so log a conversation_id, or the request, with each response.";
  }
  const best = cheapest(costs);
  const logged = loggedCost(calls);
  const saving = logged - costs[best];
  const name = best === "off" ? "off" : `on with the ${best} TTL`;
  if (calls.every((call) => (loggedCaching(call) ?? best) === best)) {
    const extra = (costs["5m"] < costs["1h"] ? costs["5m"] : costs["1h"]) - costs.off;
    const reason =
      best === "off" && extra > 0n
        ? `turning it on would cost at least ${dollars(usd(extra))} more`
        : "no other setting would cost less";
    return `Leave caching ${name}: ${reason}.`;
  }
  if (saving <= 0n) return `Keep your settings: no single one beats them, and the closest is caching ${name}.`;
  const amount = `${dollars(usd(saving))} (${percent(shareOf(saving, logged))} of advisor spend)`;
  if (fixedSaving * 2n < saving) return `Turn caching ${name}: it would have saved ${amount}.`;
  const part = fixedSaving >= saving ? "all" : dollars(usd(fixedSaving));
  return `Caching ${name} would have saved ${amount}, but ${part} of that is in Claude Code or Managed Agents, which have no such setting.`;
}
