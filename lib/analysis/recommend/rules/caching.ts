import { cachingCosts, canTellCaching, cheapest, hitsUnder } from "@/lib/analysis/simulate/caching";
import { type CallGroup, countIn, pricedCalls } from "@/lib/analysis/simulate/call-group";
import { type Caching, Sums } from "@/lib/analysis/simulate/sums";
import { sumOf } from "@/lib/collections";
import { count, counted, dollars } from "@/lib/format";
import { usd } from "@/lib/usage/pricing/money";
import { changedTool, type Finding, isWorthwhile, MIN_CALLS, type Rule } from "../rule";
import type { Workload } from "../workloads";

const KEEP_THINKING =
  "Your requests clear old thinking, which breaks the advisor's cache: set clear_thinking's keep to \"all\" first.";
const MIN_SWITCHED_CONVERSATIONS = 2;

const groupsUnder = (workload: Workload, setting: Caching) =>
  workload.stillUsing("caching").filter((group) => group.settings.caching === setting);

const clearsThinking = (groups: CallGroup[]) => countIn(groups, "clearingThinking") > 0;

const restsOnAssumedGaps = (groups: CallGroup[]) => 2 * countIn(groups, "assumedGaps") > pricedCalls(groups).rows;

export const enableCaching: Rule = {
  sources: ["api"],
  check(workload) {
    const groups = groupsUnder(workload, "off");
    const calls = pricedCalls(groups);
    if (calls.rows < MIN_CALLS || !canTellCaching(groups)) return undefined;
    const costs = cachingCosts(calls);
    const best = cheapest(costs);
    const saving = costs.off - costs[best];
    if (best === "off" || !isWorthwhile(saving, costs.off)) return undefined;
    const hits = hitsUnder(groups, best);
    const isBlocked = clearsThinking(groups);
    return {
      kind: "enable_caching",
      title: `Turn on advisor caching with the ${best} TTL`,
      evidence: `${count(hits)} of ${counted(calls.rows, "uncached call")} would have read the prompt before them from the cache.`,
      observations: calls.rows,
      saving: [saving, saving],
      isUncertain: isBlocked || restsOnAssumedGaps(groups),
      risk: isBlocked
        ? KEEP_THINKING
        : "The advice does not change. Conversations with a single call cost a little more.",
      change: changedTool(workload, { caching: best }),
    };
  },
};

function betterTtl(workload: Workload, current: "5m" | "1h"): Finding | undefined {
  const groups = groupsUnder(workload, current);
  const calls = pricedCalls(groups);
  if (calls.rows < MIN_CALLS || !canTellCaching(groups)) return undefined;
  const other = current === "5m" ? "1h" : "5m";
  const costs = cachingCosts(calls);
  const logged = calls.cost();
  // Where most of the hits that the replay expects never came, something other than the TTL breaks the cache.
  if (2 * countIn(groups, "read") < hitsUnder(groups, current)) return undefined;
  const saving = (logged < costs[current] ? logged : costs[current]) - costs[other];
  if (cheapest(costs) !== other || !isWorthwhile(saving, logged)) return undefined;
  return {
    kind: "change_ttl",
    title: `Change the cache TTL from ${current} to ${other}`,
    evidence: `Of ${counted(calls.rows, "call")}, ${count(hitsUnder(groups, other))} would hit at ${other}, against ${count(hitsUnder(groups, current))} at ${current}. A 1h write costs 2 × input, a 5m write 1.25 ×.`,
    observations: calls.rows,
    saving: [saving, saving],
    isUncertain: restsOnAssumedGaps(groups),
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
    // Without a request, a call that only read the cache shows no TTL, but it was cached all the same.
    const groups = workload
      .stillUsing("caching")
      .filter(({ settings, counts }) => (settings.caching ? settings.caching !== "off" : counts.read > 0));
    const calls = pricedCalls(groups);
    const logged = calls.cost();
    const saving = logged - cachingCosts(calls).off;
    if (calls.rows < MIN_CALLS || !isWorthwhile(saving, logged) || changeTtl.check(workload)) return undefined;
    const reads = countIn(groups, "read");
    return {
      kind: "disable_caching",
      title: "Turn advisor caching off",
      evidence: `${reads === 0 ? "None" : `Only ${count(reads)}`} of ${counted(calls.rows, "cached call")} read from the cache, so the dearer writes do not pay back.`,
      observations: calls.rows,
      saving: [saving, saving],
      risk: clearsThinking(groups)
        ? `${KEEP_THINKING} That may save more than turning it off.`
        : "None to the advice. Look again if conversations start to make more calls.",
      change: changedTool(workload, { caching: undefined }),
    };
  },
};

export const steadyCaching: Rule = {
  sources: ["api"],
  check(workload) {
    const switched = [...workload.sums.switched.values()];
    const inUse = new Set(workload.stillUsing("caching").map((group) => group.settings.caching));
    // A single change of setting catches the conversations then under way, and needs no advice.
    const recurring = switched.filter(({ settings }) => settings.every((setting) => inUse.has(setting)));
    if (sumOf(recurring, (one) => one.conversations) < MIN_SWITCHED_CONVERSATIONS) return undefined;
    const calls = Sums.of(switched.map((one) => one.calls));
    const costs = cachingCosts(calls);
    const best = cheapest(costs);
    const saving = calls.cost() - costs[best];
    return {
      kind: "steady_caching",
      title: "Keep one caching setting for a whole conversation",
      evidence: `Caching was switched partway through ${counted(
        sumOf(switched, (one) => one.conversations),
        "conversation",
      )}, whose calls cost ${dollars(usd(calls.cost()))}. Each switch loses the cache.`,
      observations: calls.rows,
      saving: saving > 0n ? [saving, saving] : undefined,
      risk: "None. A change of options within a conversation can also get a 400 from the API.",
      change: changedTool(workload, { caching: best === "off" ? undefined : best }),
    };
  },
};
