import { withCaching } from "@/lib/analysis/simulate/basis";
import { cachingCosts, canTellCaching, cheapest, hitsUnder, isCacheBroken } from "@/lib/analysis/simulate/caching";
import { type CallGroup, countIn, pricedCalls } from "@/lib/analysis/simulate/call-group";
import type { Caching } from "@/lib/analysis/simulate/sums";
import { sumOf } from "@/lib/collections";
import { count, counted } from "@/lib/format";
import { sumMoney } from "@/lib/usage/pricing/money";
import { changedTool, type Finding, isWorthwhile, type Rule } from "../rule";
import type { Workload } from "../workloads";

const KEEP_THINKING =
  "Your requests clear old thinking, which breaks the advisor's cache: set clear_thinking's keep to \"all\" first.";
const MIN_SWITCHED_CONVERSATIONS = 2;

/** A single change of setting catches the conversations then under way, so only switches among today's settings count. */
function switchedConversations({ sums, calls }: Workload): number {
  const inUse = new Set(calls.calls.map((group) => group.settings.caching));
  return sumOf(sums.switched.values(), (one) =>
    one.settings.every((used) => inUse.has(used)) ? one.conversations : 0,
  );
}

function describe(
  groups: CallGroup[],
  from: Caching | undefined,
  best: Caching,
): Pick<Finding, "kind" | "title" | "evidence" | "risk"> {
  const calls = counted(pricedCalls(groups).rows, "advisor call");
  const clearsThinking = countIn(groups, "clearingThinking") > 0;
  if (best === "off") {
    const reads = countIn(groups, "read");
    return {
      kind: "disable_caching",
      title: "Turn advisor caching off",
      evidence: `${reads === 0 ? "None" : `Only ${count(reads)}`} of ${calls} read from the cache, so the dearer writes do not pay back.`,
      risk: clearsThinking
        ? `${KEEP_THINKING} That may save more than turning it off.`
        : "Look again if conversations start to make more calls.",
    };
  }
  const hits = count(hitsUnder(groups, best));
  if (from === undefined || from === "off") {
    return {
      kind: "enable_caching",
      title: `Turn on advisor caching with the ${best} TTL`,
      evidence: `${hits} of ${calls} would have read the previous call's prompt from the cache.`,
      risk: clearsThinking ? KEEP_THINKING : "Conversations with a single call cost a little more.",
    };
  }
  return {
    kind: "change_ttl",
    title: `Change the advisor's cache TTL from ${from} to ${best}`,
    evidence: `Of ${calls}, ${hits} would hit at ${best}, against ${count(hitsUnder(groups, from))} at ${from}. A 1h write costs twice the input price, and a 5m write a quarter more than it.`,
    risk: "The saving holds while the time between calls stays as it is.",
  };
}

export const advisorCaching: Rule = {
  type: "free_win",
  sources: ["api"],
  needs: "calls",
  check(workload) {
    const { calls: basis, priced } = workload;
    const groups = basis.calls;
    const costs = cachingCosts(priced);
    // The cost with caching off needs no knowledge of which calls belong together, or of why they miss.
    const best = canTellCaching(groups) && !isCacheBroken(groups) ? cheapest(costs) : "off";
    const logged = priced.cost();
    const saving = logged - costs[best];
    const changing = groups
      .filter((group) => group.settings.caching !== best)
      .sort((a, b) => b.sums.rows - a.sums.rows);
    // The replay's own error on today's setting is no saving.
    const sureSaving = sumMoney(changing, ({ sums, settings }) => {
      const [asLogged, replayed] = [sums.cost(), sums.cost({ caching: settings.caching })];
      return (best === "off" || asLogged < replayed ? asLogged : replayed) - sums.cost({ caching: best });
    });
    const from = changing.find((group) => group.settings.caching)?.settings.caching;
    const switched = switchedConversations(workload);
    const isUnsteady = switched >= MIN_SWITCHED_CONVERSATIONS;
    if (!isUnsteady && !(saving > 0n && isWorthwhile(sureSaving, logged))) return undefined;
    return {
      ...(isUnsteady
        ? {
            kind: "steady_caching",
            title: `Keep advisor caching ${best === "off" ? "off" : `at ${best}`} for a whole conversation`,
            evidence: `Caching was switched partway through ${counted(switched, "conversation")}, and each switch loses the cache.`,
            risk: "None. A change of options within a conversation can also get a 400 from the API.",
          }
        : describe(groups, from, best)),
      setting: { name: "advisor_caching", from: from ?? null, to: best },
      observations: priced.rows,
      basis,
      saving: saving > 0n ? [saving, saving] : undefined,
      simulator: ["caching", { caching: best }],
      tuning: { advisorCaching: best },
      isUncertain:
        best !== "off" && (countIn(groups, "clearingThinking") > 0 || 2 * countIn(groups, "assumedGaps") > priced.rows),
      change: changedTool(workload, withCaching(workload.tool, best)),
    };
  },
};
