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
import { CAUSES } from "@/lib/analysis/simulate/miss-causes";
import { TEAM_DIMENSIONS, teamIn, type WorkloadId, workloadName } from "@/lib/analysis/simulate/workload";
import { ascending, groupBy, sumOf } from "@/lib/collections";
import { counted, dollars, percent } from "@/lib/format";
import type { Ledger } from "@/lib/query/ledger";
import { filters, type Query } from "@/lib/query/query";
import { loadSeries } from "@/lib/query/series";
import { type Entry, loadSpend } from "@/lib/query/spend";
import { cacheFields } from "@/lib/query/tally";
import { type Money, shareOf, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { promptOf } from "@/lib/usage/tokens";
import { loadBasis, planOptions } from "./replay";
import { defineReport } from "./report";

const ofExecutor = (entries: Entry[]) => entries.filter((entry) => entry.kind.role === "executor");

/** What is unpriced has an unknown cost, and not none. */
function knownSum(entries: Entry[], amountOf: (entry: Entry) => Money | null): Money | null {
  return entries.length > 0 && entries.every((entry) => !entry.rates) ? null : sumMoney(entries, amountOf);
}

function figuresOf(entries: Entry[]) {
  const misses = entries.filter((entry) => entry.kind.miss);
  const prompts = sumOf(entries, (entry) => promptOf(entry.tokens));
  const cost = knownSum(entries, (entry) => entry.cost);
  const wasted = knownSum(misses, (entry) => entry.wasted);
  return {
    hit_rate: cacheFields(entries).hit_rate,
    prompt_tokens: prompts,
    executor_usd: usdOrNull(cost),
    misses: sumOf(misses, (entry) => entry.rows),
    missed_tokens: sumOf(misses, (entry) => entry.missedTokens),
    wasted_usd: usdOrNull(wasted),
    wasted_share: wasted === null || cost === null ? null : shareOf(wasted, cost),
  };
}

const costliestFirst = <Row>(rows: Row[], amountOf: (row: Row) => string | null) =>
  rows.sort((a, b) => Number(amountOf(b)) - Number(amountOf(a)));

function causesOf(entries: Entry[]) {
  const causes = [...groupBy(entries, (entry) => entry.kind.miss)].flatMap(([cause, own]) => {
    const { misses, missed_tokens, wasted_usd } = figuresOf(own);
    return cause ? { cause: cause, misses, missed_tokens, cost_usd: wasted_usd } : [];
  });
  return costliestFirst(causes, (row) => row.cost_usd);
}

function workloadsOf(entries: Entry[]) {
  const groups = groupBy(entries, ({ by }) => JSON.stringify([teamIn(by).filter, by.executor_model]));
  const rows = [...groups.values()].map((own) => {
    const [{ by }] = own;
    const team = teamIn(by);
    return {
      team: team.name,
      executor_model: by.executor_model ?? null,
      filter: [...team.filter, `executor_model=${by.executor_model ?? ""}`],
      ...figuresOf(own),
      main_cause: causesOf(own)[0]?.cause ?? null,
    };
  });
  return costliestFirst(
    costliestFirst(rows, (row) => row.executor_usd),
    (row) => row.wasted_usd,
  );
}

async function seriesOf(ledger: Ledger, query: Query) {
  const { grain, steps } = await loadSeries(ledger, query);
  const byDay = groupBy(ofExecutor((await loadSpend(ledger, query, { grain })).entries), (entry) => entry.day);
  const days = steps.map((step) => step.day);
  const used = days.slice(
    days.findIndex((day) => byDay.has(day)),
    days.findLastIndex((day) => byDay.has(day)) + 1,
  );
  return { grain, series: used.map((day) => ({ day, ...figuresOf(byDay.get(day) ?? []) })) };
}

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
      // A few requests that would have been cheaper under another setting are no reason to change it, or to keep it.
      const canKeep = choice.best && (choice.passes >= MIN_CALLS || choice.best === choice.from);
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

function replayOf(all: Basis, isSample: boolean) {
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

function verdictOn(total: ReturnType<typeof figuresOf>, [main]: ReturnType<typeof causesOf>): string {
  if (total.hit_rate === null) return "There are no executor requests here.";
  const hits = `The executor read ${percent(total.hit_rate)} of its prompts from the cache`;
  if (!main) return `${hits}, and missed nothing that an earlier request had left there.`;
  if (total.wasted_usd === null) return `${hits}. It missed ${counted(total.misses, "time")}, on models with no price.`;
  return `${hits}. Misses cost ${dollars(total.wasted_usd)}, or ${percent(total.wasted_share)} of its spend, most of all because ${CAUSES[main.cause].name.toLowerCase()}.`;
}

/** A recommendation's sums are those of its team and executor. */
function narrowedTo(query: Query, { team, executor }: WorkloadId): Query {
  const own = filters.parse([...team.filter, `executor_model=${executor ?? ""}`]);
  return { ...query, filter: [...query.filter.filter(({ name }) => !own.some((one) => one.name === name)), ...own] };
}

export const cache = defineReport({
  summary: "The executor's prompt cache: its hit rate, what its misses cost and why, and a replay of off, 5m and 1h.",
  options: planOptions,
  tables: ["causes", "workloads", "series", "settings", "conversations"],
  thread: () => "replay",
  async run(ledger, options) {
    const { traffic, basis, fields, workload } = await loadBasis(ledger, { ...options, settings: "logged" });
    const query = workload ? narrowedTo(options, workload) : options;
    const entries = ofExecutor(
      (await loadSpend(ledger, query, { by: [...TEAM_DIMENSIONS, "executor_model"] })).entries,
    );
    const [total, causes] = [figuresOf(entries), causesOf(entries)];
    const { replaced_calls: _, ...scope } = fields;
    return {
      ...scope,
      verdict: verdictOn(total, causes),
      ...total,
      unpriced_misses: sumOf(entries, (entry) => (entry.kind.miss && !entry.rates ? entry.rows : 0)),
      causes,
      workloads: workloadsOf(entries),
      ...(await seriesOf(ledger, query)),
      conversations: traffic.costliestMisses
        .among(new Set(basis.passes.map((group) => group.workload)))
        .map(({ conversation, workload: own, misses, wasted }) => ({
          conversation,
          workload: workloadName(own),
          misses,
          wasted_usd: usd(wasted),
        })),
      ...replayOf(basis, options.data === "sample"),
    };
  },
});
