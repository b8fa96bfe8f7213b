import { ascending, groupBy } from "@/lib/collections";
import { dollars, percent } from "@/lib/format";
import { type Money, shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import { basisOf, currentSettings, NO_CALLS, NO_QUALITY, withoutSettings } from "./basis";
import { type CallGroup, countIn, LONGEST_CHAIN_SHOWN, pricedCalls } from "./call-group";
import { PUBLISHED } from "./published";
import { CACHING_SETTINGS, type Caching, type Summable, Sums } from "./sums";

export type CachingCosts = Record<Caching, Money>;

export function cachingCosts(sums: Sums): CachingCosts {
  return { off: sums.cost({ caching: "off" }), "5m": sums.cost({ caching: "5m" }), "1h": sums.cost({ caching: "1h" }) };
}

export const hitsUnder = (groups: CallGroup[], setting: Caching) =>
  setting === "off" ? 0 : countIn(groups, `hits${setting}`);

/** The simpler setting wins a tie. */
export const cheapest = (costs: CachingCosts) =>
  CACHING_SETTINGS.reduce((best, next) => (costs[next] < costs[best] ? next : best));

/** Where most calls have no known conversation, each stands alone and `off` wins by construction. */
export function canTellCaching(groups: CallGroup[]): boolean {
  const calls = pricedCalls(groups).rows;
  return calls > 0 && 2 * countIn(groups, "inKnownConversation") >= calls;
}

export function costRow(priced: Sums | Summable[]) {
  const calls = priced instanceof Sums ? priced : Sums.ofRows(priced);
  const costs = cachingCosts(calls);
  return {
    calls: calls.rows,
    logged_usd: usd(calls.cost()),
    off_usd: usd(costs.off),
    ttl_5m_usd: usd(costs["5m"]),
    ttl_1h_usd: usd(costs["1h"]),
    best: cheapest(costs),
  };
}

export function simulateCaching(groups: CallGroup[]) {
  const priced = pricedCalls(groups);
  const costs = cachingCosts(priced);
  const logged = priced.cost();
  const fixed = pricedCalls(withoutSettings(groups));
  const fixedSaving = (caching: Caching) => fixed.cost() - fixed.cost({ caching });
  const scenario = (setting: Caching) => ({
    cost_usd: usd(costs[setting]),
    hits: hitsUnder(groups, setting),
    saving_usd: usd(logged - costs[setting]),
    saving_without_setting_usd: usd(fixedSaving(setting)),
  });
  const best = cheapest(costs);
  const byLength = chainsByLength(groups);
  return {
    verdict: verdictOn(groups, costs, fixedSaving(best)),
    ...basisOf(groups),
    best,
    conclusive: canTellCaching(groups),
    scenarios: { off: scenario("off"), "5m": scenario("5m"), "1h": scenario("1h") },
    assumed_gaps: countIn(groups, "assumedGaps"),
    break_even: breakEven(byLength),
    published_break_even_calls: PUBLISHED.cachingBreakEvenCalls,
    model_error: modelError(groups),
    by_model: [...groupBy(groups, (group) => group.settings.advisor ?? null)]
      .map(([advisor_model, own]) => ({ advisor_model, ...costRow(pricedCalls(own)) }))
      .filter((row) => row.calls > 0)
      .sort((a, b) => b.calls - a.calls),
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
    tool: currentSettings(groups),
    assumptions: [
      "A call hits the cache when the one before it in its thread was cached, within the TTL, no longer, and not compacted away.",
      "A gap that the logs do not show counts as within the TTL.",
      NO_QUALITY,
    ],
  };
}

function chainsByLength(groups: CallGroup[]) {
  return Array.from({ length: LONGEST_CHAIN_SHOWN }, (_, index) => {
    const own = Sums.of(groups.flatMap((group) => group.chains[index + 1] ?? []));
    return { length: index + 1, calls: own.rows, costs: cachingCosts(own) };
  }).filter((row) => row.calls > 0);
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
function modelError(groups: CallGroup[]) {
  const cached = groups.filter(
    ({ workload, settings }) => workload.team.source !== "managed_agents" && (settings.caching ?? "off") !== "off",
  );
  const calls = pricedCalls(cached);
  if (calls.rows === 0) return null;
  const logged = calls.cost();
  const simulated = sumMoney(cached, ({ sums, settings }) => sums.cost({ caching: settings.caching }));
  return {
    calls: calls.rows,
    logged_usd: usd(logged),
    simulated_usd: usd(simulated),
    error: shareOf(simulated - logged, logged),
  };
}

function verdictOn(groups: CallGroup[], costs: CachingCosts, fixedSaving: Money): string {
  const calls = pricedCalls(groups);
  if (calls.rows === 0) return NO_CALLS;
  if (!canTellCaching(groups)) {
    return "Cannot tell: most calls have no known conversation, so log a conversation_id, or the request, with each response.";
  }
  const best = cheapest(costs);
  const logged = calls.cost();
  const saving = logged - costs[best];
  const name = best === "off" ? "off" : `on with the ${best} TTL`;
  if (groups.every(({ sums, settings }) => sums.priced().rows === 0 || (settings.caching ?? best) === best)) {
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
