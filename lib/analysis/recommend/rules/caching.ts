import { type Caching, isHit, loggedCaching } from "@/lib/analysis/simulate/cache-replay";
import { cachingCosts, canTellCaching, cheapest } from "@/lib/analysis/simulate/caching";
import { gapBefore, type PricedCall } from "@/lib/analysis/simulate/conversation";
import { loggedCost } from "@/lib/analysis/simulate/traffic";
import { countOf, groupBy, sumOf } from "@/lib/collections";
import { count, counted, dollars } from "@/lib/format";
import { usd } from "@/lib/usage/pricing/money";
import { changedTool, type Finding, isWorthwhile, MIN_CALLS, type Rule } from "../rule";
import type { Workload } from "../workloads";

const KEEP_THINKING =
  "Your requests clear old thinking, which breaks the advisor's cache: set clear_thinking's keep to \"all\" first.";
const MIN_SWITCHED_CONVERSATIONS = 2;

function callsUnder(workload: Workload, setting: Caching): PricedCall[] {
  return workload.stillUsing("caching", workload.priced).filter((call) => loggedCaching(call) === setting);
}

/** Without a request, a call that only read the cache shows no TTL, but it was cached all the same. */
function cachedCalls(workload: Workload): PricedCall[] {
  return workload
    .stillUsing("caching", workload.priced)
    .filter((call) => (loggedCaching(call) ?? (call.tokens.cache_read ? "on" : "off")) !== "off");
}

function clearsThinking({ executor }: Workload, calls: PricedCall[]): boolean {
  const byDefault = executor === "claude-haiku-4-5";
  return calls.some(
    ({ labels }) => labels.clearThinking === "some" || (byDefault && labels.thinking && !labels.clearThinking),
  );
}

const restsOnAssumedGaps = (calls: PricedCall[]) =>
  2 * countOf(calls, (call) => Boolean(call.previous) && gapBefore(call) === null) > calls.length;

export const enableCaching: Rule = {
  sources: ["api"],
  check(workload) {
    const calls = callsUnder(workload, "off");
    if (calls.length < MIN_CALLS || !canTellCaching(calls)) return undefined;
    const costs = cachingCosts(calls);
    const best = cheapest(costs);
    const saving = costs.off - costs[best];
    if (best === "off" || !isWorthwhile(saving, costs.off)) return undefined;
    const hits = countOf(calls, (call) => isHit(call, best));
    const isBlocked = clearsThinking(workload, calls);
    return {
      kind: "enable_caching",
      title: `Turn on advisor caching with the ${best} TTL`,
      evidence: `${count(hits)} of ${counted(calls.length, "uncached call")} would have read the prompt before them from the cache.`,
      observations: calls.length,
      saving: [saving, saving],
      isUncertain: isBlocked || restsOnAssumedGaps(calls),
      risk: isBlocked
        ? KEEP_THINKING
        : "The advice does not change. Conversations with a single call cost a little more.",
      change: changedTool(workload, { caching: best }),
    };
  },
};

function betterTtl(workload: Workload, current: "5m" | "1h"): Finding | undefined {
  const calls = callsUnder(workload, current);
  if (calls.length < MIN_CALLS || !canTellCaching(calls)) return undefined;
  const other = current === "5m" ? "1h" : "5m";
  const costs = cachingCosts(calls);
  const logged = loggedCost(calls);
  const hitsUnder = (ttl: Caching) => countOf(calls, (call) => isHit(call, ttl));
  // Where most of the hits that the replay expects never came, something other than the TTL breaks the cache.
  if (2 * countOf(calls, (call) => call.tokens.cache_read > 0) < hitsUnder(current)) return undefined;
  const saving = (logged < costs[current] ? logged : costs[current]) - costs[other];
  if (cheapest(costs) !== other || !isWorthwhile(saving, logged)) return undefined;
  return {
    kind: "change_ttl",
    title: `Change the cache TTL from ${current} to ${other}`,
    evidence: `Of ${counted(calls.length, "call")}, ${count(hitsUnder(other))} would hit at ${other}, against ${count(hitsUnder(current))} at ${current}. A 1h write costs 2 × input, a 5m write 1.25 ×.`,
    observations: calls.length,
    saving: [saving, saving],
    isUncertain: restsOnAssumedGaps(calls),
    risk: "The advice does not change. The saving holds while the gaps between calls stay as they are.",
    change: changedTool(workload, { caching: other }),
  };
}

export const changeTtl: Rule = {
  sources: ["api"],
  check: (workload) => betterTtl(workload, "5m") ?? betterTtl(workload, "1h"),
};

export const disableCaching: Rule = {
  sources: ["api"],
  check(workload) {
    const calls = cachedCalls(workload);
    const logged = loggedCost(calls);
    const saving = logged - cachingCosts(calls).off;
    if (calls.length < MIN_CALLS || !isWorthwhile(saving, logged) || changeTtl.check(workload)) return undefined;
    const reads = countOf(calls, (call) => call.tokens.cache_read > 0);
    return {
      kind: "disable_caching",
      title: "Turn advisor caching off",
      evidence: `${reads === 0 ? "None" : `Only ${count(reads)}`} of ${counted(calls.length, "cached call")} read from the cache, so the dearer writes do not pay back.`,
      observations: calls.length,
      saving: [saving, saving],
      risk: clearsThinking(workload, calls)
        ? `${KEEP_THINKING} That may save more than turning it off.`
        : "None to the advice. Look again if conversations start to make more calls.",
      change: changedTool(workload, { caching: undefined }),
    };
  },
};

export const steadyCaching: Rule = {
  sources: ["api"],
  check(workload) {
    const logged = workload.priced.filter((call) => call.labels.options);
    const switched = [...groupBy(logged, (call) => call.conversation).values()].filter(
      (calls) => new Set(calls.map((call) => call.labels.options?.caching)).size > 1,
    );
    // A single change of setting catches the conversations then under way, and needs no advice.
    const recurring = switched.filter((calls) => workload.stillUsing("caching", calls).length === calls.length);
    if (recurring.length < MIN_SWITCHED_CONVERSATIONS) return undefined;
    const calls = switched.flat();
    const costs = cachingCosts(calls);
    const best = cheapest(costs);
    const saving = loggedCost(calls) - costs[best];
    return {
      kind: "steady_caching",
      title: "Keep one caching setting for a whole conversation",
      evidence: `Caching was switched partway through ${counted(switched.length, "conversation")}, whose calls cost ${dollars(usd(loggedCost(calls)))}. Each switch loses the cache.`,
      observations: sumOf(switched, (own) => own.length),
      saving: saving > 0n ? [saving, saving] : undefined,
      risk: "None. A change of options within a conversation can also get a 400 from the API.",
      change: changedTool(workload, { caching: best === "off" ? undefined : best }),
    };
  },
};
