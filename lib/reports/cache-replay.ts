// What the executor would have cost under each setting of its cache, with the plans' own steps as the advice.

import type { Step } from "@/lib/analysis/plans";
import { EXECUTOR_CACHE_RULES, LEAST_PREDICTED, MIN_REQUESTS, plan, usualValue } from "@/lib/analysis/plans";
import type { Caching, Group, Scenario, Workload } from "@/lib/analysis/replay";
import {
  byCaching,
  costUnder,
  countPasses,
  executorFit,
  isExecutorPass,
  passesIn,
  savingOf,
  sumsOf,
  workloadName,
} from "@/lib/analysis/replay";
import { dayAt } from "@/lib/calendar";
import { ascending, groupBy } from "@/lib/collections";
import { counted, dollars } from "@/lib/format";
import { sumMoney, usd } from "@/lib/usage/pricing/money";
import { fitFields } from "./advisor-caching";

const savedBy = (steps: Step[]) => sumMoney(steps, (step) => step.saving?.[0] ?? null);
const everywhere = (ttl: Caching) => ({ executor_cache: ttl, subagent_cache: ttl });

/** Only the executor's own passes have a cache to set. */
function costOf(passes: Group[], scenario: Scenario) {
  const others = sumsOf(passes).where((kind) => !isExecutorPass(kind));
  return costUnder(passes, scenario)[0] - others.cost();
}

function rowOf({ id }: Workload, passes: [Group, ...Group[]], base: Scenario, all: Step[]) {
  const name = passes[0].isSubagent ? "subagent_cache" : "executor_cache";
  const ttlStep = all.find(({ settings }) => settings?.[name]);
  const change = ttlStep?.state === "open" ? ttlStep : undefined;
  const mended = all.some(({ settings }) => settings?.mended) ? savingOf(passes, { mended: true })[0] : 0n;
  const [requests, today] = [countPasses(passes), usualValue(passes, name)];
  const isKnown =
    today &&
    requests >= MIN_REQUESTS &&
    2 * countPasses(passes, "known") >= requests &&
    (today === "off" || 3 * countPasses(passes, "chained") >= requests);
  const costs = byCaching((ttl) => usd(costOf(passes, { ...base, ...everywhere(ttl) })));
  return {
    workload: workloadName(id),
    agent: passes[0].isSubagent ? ("subagent" as const) : ("main" as const),
    filter: id.filter.slice(0, -1),
    requests,
    today: today ?? null,
    ...{ logged_usd: usd(costOf(passes, base)), off_usd: costs.off, ttl_5m_usd: costs["5m"], ttl_1h_usd: costs["1h"] },
    best: change?.settings?.[name] ?? (isKnown ? today : null),
    advice:
      mended > 0n && all.some(({ settings, state }) => settings?.mended && state === "open")
        ? ("mend" as const)
        : change
          ? ("change" as const)
          : isKnown
            ? ("keep" as const)
            : ("cannot_tell" as const),
    saving_usd: usd(mended + savedBy(ttlStep ? [ttlStep] : [])),
  };
}

function verdictOn(rows: ReturnType<typeof rowOf>[], steps: Step[]): string {
  if (rows.length === 0) return "No request here has both a known cost and a known prompt to replay.";
  const workloads = new Set(steps.map(({ workload }) => workload)).size;
  if (workloads > 1)
    return `A change to the cache of ${counted(workloads, "workload")} would have saved ${dollars(usd(savedBy(steps)))}.`;
  if (workloads === 1)
    return steps.map((step) => `${step.title}: it would have saved ${dollars(usd(savedBy([step])))}.`).join(" ");
  if (rows.some((row) => row.advice === "keep"))
    return "Leave caching as it is: no other setting would save enough to matter.";
  return rows.every((row) => row.requests < MIN_REQUESTS)
    ? `Cannot tell which setting is cheapest: a workload needs ${MIN_REQUESTS} requests.`
    : "Cannot tell which setting is cheapest: these requests stand alone, or the logs do not show which belong together.";
}

export function replayOf(workloads: Workload[], base: Scenario, { tz, data }: { tz: string; data?: string }) {
  const passes = passesIn(workloads.flatMap(({ groups }) => groups));
  const steps = plan(workloads, { window: { days: 0, today: dayAt(Date.now(), tz) } }, EXECUTOR_CACHE_RULES);
  const stepsOf = groupBy(steps, ({ workload }) => workload);
  const rows = workloads
    .flatMap((workload) =>
      [...groupBy(passesIn(workload.groups), (group) => group.isSubagent).values()].map((own) =>
        rowOf(workload, own, base, stepsOf.get(workload) ?? []),
      ),
    )
    .filter((row) => row.requests > 0)
    .sort(
      (a, b) =>
        Number(b.saving_usd) - Number(a.saving_usd) ||
        Number(b.logged_usd) - Number(a.logged_usd) ||
        ascending(a.workload + a.agent, b.workload + b.agent),
    );
  const logged = costOf(passes, base);
  const scenario = (settings: Scenario) => {
    const cost = costOf(passes, { ...base, ...settings });
    return { cost_usd: usd(cost), saving_usd: usd(logged - cost) };
  };
  const { requests, predictedShare, ...costs } = executorFit(passes);
  const fit = fitFields(costs.logged, costs.simulated);
  return {
    replay: {
      verdict: verdictOn(
        rows,
        steps.filter(({ state }) => state === "open"),
      ),
      requests: countPasses(passes),
      logged_usd: usd(logged),
      scenarios: { ...byCaching((ttl) => scenario(everywhere(ttl))), mended: scenario({ mended: true }) },
      // The sample was made by the replay's own rule, so it is no check on it.
      fit:
        requests === 0 || data === "sample"
          ? null
          : { ...fit, fits: fit.fits && predictedShare >= LEAST_PREDICTED, requests, foretold_share: predictedShare },
    },
    settings: rows,
  };
}
