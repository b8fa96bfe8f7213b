import { groupBy, sumOf } from "@/lib/collections";
import { counted, dollars, percent, sentences } from "@/lib/format";
import { type Money, shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import { hasAdvisorOptions } from "@/lib/usage/row";
import { type Basis, callFields, NO_QUALITY, toolFields, verdictOnCalls } from "./basis";
import { type CallGroup, countIn, LONGEST_CHAIN_SHOWN, pricedCalls } from "./call-group";
import { reachNote } from "./notes";
import { PUBLISHED } from "./published";
import { CACHING_SETTINGS, type Caching, type Summable, Sums } from "./sums";

/** A replay of calls that really were cached fits when it is this close to their logged cost. */
export const FIT_TOLERANCE = 0.15;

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

/** The costs of some groups of calls, and whether their logs can tell which setting is cheapest. */
export const groupRow = (groups: CallGroup[]) => ({
  ...costRow(pricedCalls(groups)),
  conclusive: canTellCaching(groups),
});

function savingOf(groups: CallGroup[], caching: Caching): Money {
  const calls = pricedCalls(groups);
  return calls.cost() - calls.cost({ caching });
}

export function simulateCaching(basis: Basis) {
  const groups = basis.calls;
  const priced = pricedCalls(groups);
  const costs = cachingCosts(priced);
  const logged = priced.cost();
  const scenario = (setting: Caching) => ({
    cost_usd: usd(costs[setting]),
    hits: hitsUnder(groups, setting),
    saving_usd: usd(logged - costs[setting]),
    saving_without_setting_usd: usd(savingOf(basis.withoutSettings().calls, setting)),
  });
  const best = cheapest(costs);
  const byLength = chainsByLength(groups);
  return {
    verdict: verdictOnCalls(basis, verdictOn),
    ...callFields(basis),
    best,
    conclusive: canTellCaching(groups),
    scenarios: { off: scenario("off"), "5m": scenario("5m"), "1h": scenario("1h") },
    assumed_gaps: countIn(groups, "assumedGaps"),
    break_even: breakEven(groups),
    published_break_even_calls: PUBLISHED.cachingBreakEvenCalls,
    model_error: modelError(groups),
    by_model: [...groupBy(groups, (group) => group.settings.advisor ?? null)]
      .map(([advisor_model, own]) => ({ advisor_model, ...groupRow(own) }))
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
    ...toolFields(basis, (own) => Number(savingOf(own, best))),
    assumptions: [
      "A call reads the previous call's prompt from the cache if it comes within the TTL, and the prompt has not shrunk or been compacted. It pays to write the rest.",
      "Where the logs do not show the time between two calls, it is taken to be within the TTL.",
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

/** The fewest calls at which caching pays, tried on the first calls of every chain that is long enough. */
function breakEven(groups: CallGroup[]) {
  for (let calls = 2; calls <= LONGEST_CHAIN_SHOWN; calls++) {
    const longEnough = groups.flatMap((group) => group.chains.slice(calls));
    const ttl = cheapest(cachingCosts(Sums.of(longEnough.flatMap((chain) => chain?.slice(0, calls + 1) ?? []))));
    if (ttl !== "off") return { calls, ttl };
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
  const error = shareOf(simulated - logged, logged);
  return {
    fits: Math.abs(error ?? 0) <= FIT_TOLERANCE,
    calls: calls.rows,
    logged_usd: usd(logged),
    simulated_usd: usd(simulated),
    error,
  };
}

/** Where most of the hits that the replay expects never came, something other than the TTL breaks the cache. */
export function isCacheBroken(groups: CallGroup[]): boolean {
  const cached = groups.filter(({ settings }) => settings.caching !== "off");
  const expected = sumOf(cached, (group) => hitsUnder([group], group.settings.caching ?? "off"));
  return 2 * countIn(cached, "read") < expected;
}

function verdictOn(basis: Basis): string {
  const groups = basis.calls;
  const calls = pricedCalls(groups);
  const costs = cachingCosts(calls);
  const wasted = calls.cost() - costs.off;
  if (isCacheBroken(groups) && wasted > 0n)
    return `Caching is on, but most calls that should read from it do not. Turning it off would have saved ${dollars(usd(wasted))}.`;
  if (!canTellCaching(groups)) {
    if (wasted > 0n)
      return `Turning caching off would have saved ${dollars(usd(wasted))}. To judge another TTL, log a conversation_id with each response.`;
    return "Cannot tell, since the logs do not show which calls belong together. Log a conversation_id, or the request, with each response.";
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
  const amount = `${dollars(usd(saving))} (${percent(shareOf(saving, logged))} of ${dollars(usd(logged))})`;
  const fixedSaving = savingOf(basis.withoutSettings().calls, best);
  const reach = reachNote([saving, fixedSaving]);
  if (fixedSaving * 2n < saving) {
    const isOn = best !== "off" && groups.every(({ settings }) => settings.caching !== "off");
    const workloads = [...groupBy(groups, (group) => group.workload)].filter(([{ team }]) => hasAdvisorOptions(team));
    const others = workloads.filter(([, own]) => canTellCaching(own) && groupRow(own).best !== best).length;
    if (others > 0)
      return sentences(
        `Caching ${name} everywhere would have saved ${amount}, but another setting is cheaper in ${counted(others, "workload")}.`,
        reach,
      );
    return sentences(
      `${isOn ? `Change the TTL to ${best}` : `Turn caching ${name}`}: it would have saved ${amount}.`,
      reach,
    );
  }
  return sentences(`Caching ${name} would have saved ${amount}.`, reach);
}
