import { MIN_CALLS } from "@/lib/analysis/recommend/rule";
import { worthChanging, worthMending } from "@/lib/analysis/recommend/rules/executor-cache";
import { ALL_REPLACED, type Basis } from "@/lib/analysis/simulate/basis";
import {
  chooseExecutorCaching,
  countPasses,
  executorCost,
  executorCosts,
  executorFit,
  mending,
} from "@/lib/analysis/simulate/executor-cache";
import { workloadName } from "@/lib/analysis/simulate/workload";
import { ascending, groupBy } from "@/lib/collections";
import { counted, dollars } from "@/lib/format";
import { type Money, sumMoney, usd } from "@/lib/usage/pricing/money";

/** What each workload should do about its cache, by the same tests as its plan. */
function settingsOf(basis: Basis) {
  const rows = [...groupBy(basis.passes, (group) => group.workload)].flatMap(([workload, groups]) => {
    const isBroken =
      countPasses(groups, "passes") >= MIN_CALLS && Boolean(worthMending(basis.only({ passes: groups })));
    return [...groupBy(groups, (group) => group.traits.agent)].map(([agent, passes]) => {
      const own = basis.only({ passes });
      const choice = chooseExecutorCaching(own);
      const mend = isBroken ? mending(own).saving : 0n;
      const change = worthChanging(own);
      // A few requests are no reason to change a setting, or to keep it.
      const canKeep = choice.best && choice.passes >= MIN_CALLS;
      const advice = mend > 0n ? "mend" : change ? "change" : canKeep ? "keep" : "cannot_tell";
      return { workload, agent, ...choice, advice, saving: mend || (change?.saving ?? 0n) } as const;
    });
  });
  return rows
    .filter((row) => row.passes > 0)
    .sort((a, b) => ascending(b.saving, a.saving) || ascending(b.logged, a.logged));
}

function replayVerdict(rows: ReturnType<typeof settingsOf>, hasReplaced: boolean): string {
  const [first] = rows;
  if (!first) return hasReplaced ? ALL_REPLACED : "No request here has both a known cost and a known prompt to replay.";
  const advised = rows.filter((row) => row.saving > 0n);
  const saving = dollars(usd(sumMoney(advised, (row) => row.saving)));
  const workloads = new Set(advised.map((row) => row.workload)).size;
  if (workloads > 0 && advised.every((row) => row.advice === "mend"))
    return `A prompt whose start does not change would have saved ${saving}. No TTL helps with that.`;
  if (rows.length === 1 && first.advice === "change") {
    const action =
      first.from === "off" ? `Turn caching on with the ${first.best} TTL` : `Change the TTL to ${first.best}`;
    return `${first.best === "off" ? "Turn caching off" : action}: it would have saved ${saving}.`;
  }
  if (workloads > 0) return `A change to the cache of ${counted(workloads, "workload")} would have saved ${saving}.`;
  if (rows.every((row) => row.advice === "cannot_tell"))
    return rows.some((row) => row.best)
      ? `Cannot tell which setting is cheapest: a workload needs ${MIN_CALLS} requests.`
      : "Cannot tell which setting is cheapest: these requests stand alone, or the logs do not show which belong together.";
  return "Leave caching as it is: no other setting would save enough to matter.";
}

/** What the executor would have cost under each setting of its cache. */
export function replayOf(all: Basis, isSample: boolean) {
  const basis = all.today();
  const rows = settingsOf(basis);
  const [logged, costs] = [executorCost(basis), executorCosts(basis)];
  const scenario = (cost: Money) => ({ cost_usd: usd(cost), saving_usd: usd(logged - cost) });
  const requests = countPasses(basis.passes, "passes");
  const replaced = countPasses(all.passes, "passes") - requests;
  return {
    replay: {
      verdict: replayVerdict(rows, replaced > 0),
      requests,
      replaced_requests: replaced,
      logged_usd: usd(logged),
      scenarios: {
        off: scenario(costs.off),
        "5m": scenario(costs["5m"]),
        "1h": scenario(costs["1h"]),
        mended: scenario(logged - mending(basis).saving),
      },
      // The sample was made by the replay's own rule, so it is no check on it.
      fit: isSample ? null : executorFit(basis.passes),
    },
    settings: rows.map(({ workload, agent, passes, from, logged: own, costs: under, best, advice, saving }) => ({
      workload: workloadName(workload),
      agent,
      filter: [...workload.team.filter, `executor_model=${workload.executor ?? ""}`],
      requests: passes,
      today: from ?? null,
      logged_usd: usd(own),
      off_usd: usd(under.off),
      ttl_5m_usd: usd(under["5m"]),
      ttl_1h_usd: usd(under["1h"]),
      best: best ?? null,
      advice,
      saving_usd: usd(saving),
    })),
  };
}
