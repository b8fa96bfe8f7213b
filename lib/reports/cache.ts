import { CAUSES } from "@/lib/analysis/miss-causes";
import { MIN_REQUESTS } from "@/lib/analysis/plans";
import type { Workload } from "@/lib/analysis/replay";
import { OWNER_DIMENSIONS, ownerOfValues, type WorkloadId, workloadName } from "@/lib/analysis/replay";
import { groupBy, sumOf } from "@/lib/collections";
import { counted, dollars, percent } from "@/lib/format";
import type { Entry } from "@/lib/query/entries";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { filters, type Query } from "@/lib/query/query";
import { loadSeries } from "@/lib/query/series";
import { cacheFields } from "@/lib/query/tally";
import { type Money, parseUsd, shareOf, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { promptOf } from "@/lib/usage/tokens";
import { replayOf } from "./cache-replay";
import { loadStart, replayOptions } from "./replay";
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
    if (!cause) return [];
    const sources = new Set(own.map(({ by }) => by.source));
    const { remedy, inClaudeCode } = CAUSES[cause];
    const remedies = !sources.has("claude_code")
      ? remedy
      : sources.size === 1
        ? inClaudeCode
        : `${remedy} In Claude Code: ${inClaudeCode}`;
    return { cause, misses, missed_tokens, cost_usd: wasted_usd, remedy: remedies };
  });
  return costliestFirst(causes, (row) => row.cost_usd);
}

function workloadsOf(entries: Entry[]) {
  const groups = groupBy(entries, ({ by }) => JSON.stringify([ownerOfValues(by).filter, by.executor_model]));
  const rows = [...groups.values()].map((own) => {
    const [{ by }] = own;
    const team = ownerOfValues(by);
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
  const byDay = groupBy(ofExecutor(await loadEntries(ledger, query, { grain })), (entry) => entry.day);
  const days = steps.map((step) => step.day);
  const used = days.slice(
    days.findIndex((day) => byDay.has(day)),
    days.findLastIndex((day) => byDay.has(day)) + 1,
  );
  return { grain, series: used.map((day) => ({ day, ...figuresOf(byDay.get(day) ?? []) })) };
}

function verdictOn(total: ReturnType<typeof figuresOf>, [main]: ReturnType<typeof causesOf>, saving: Money): string {
  if (total.hit_rate === null) return "There are no executor requests here.";
  const hits = `Requests read ${percent(total.hit_rate)} of their prompts from the cache`;
  if (!main && saving > 0n) return `${hits}. Another cache setting would have saved ${dollars(usd(saving))}.`;
  if (!main) return `${hits}, and missed nothing that an earlier request had left there.`;
  if (total.wasted_usd === null)
    return `${hits}. They missed ${counted(total.misses, "time")}, on models with no price.`;
  return `${hits}. Misses cost ${dollars(total.wasted_usd)}, or ${percent(total.wasted_share)} of their cost, most of all because ${CAUSES[main.cause].name.toLowerCase()}.`;
}

/** A response that made no call may not name its advisor, so the advisor is asked for only where it tells workloads apart. */
function narrowedTo(query: Query, id: WorkloadId, all: Workload[]): Query {
  const hasSibling = all.some((one) => one.id !== id && one.id.owner === id.owner && one.id.executor === id.executor);
  const own = filters.parse(hasSibling ? id.filter : id.filter.slice(0, -1));
  return { ...query, filter: [...query.filter.filter(({ name }) => !own.some((one) => one.name === name)), ...own] };
}

export const cache = defineReport({
  summary: "The executor's prompt cache: its hit rate, what its misses cost and why, and a replay of off, 5m and 1h.",
  options: replayOptions,
  tables: ["causes", "workloads", "series", "settings", "conversations"],
  thread: () => "replay",
  async run(ledger, options) {
    const { traffic, workloads, base, fields, query: whole } = await loadStart(ledger, options);
    const query = fields.recommendation && workloads[0] ? narrowedTo(whole, workloads[0].id, traffic.workloads) : whole;
    const entries = ofExecutor(await loadEntries(ledger, query, { by: [...OWNER_DIMENSIONS, "executor_model"] }));
    const [total, causes] = [figuresOf(entries), causesOf(entries)];
    const replayed = replayOf(workloads, base, options);
    return {
      ...fields,
      verdict: verdictOn(
        total,
        causes,
        sumMoney(replayed.settings, (row) => (row.requests < MIN_REQUESTS ? null : parseUsd(row.saving_usd))),
      ),
      ...total,
      unpriced_misses: sumOf(entries, (entry) => (entry.kind.miss && !entry.rates ? entry.rows : 0)),
      causes,
      workloads: workloadsOf(entries),
      ...(await seriesOf(ledger, query)),
      conversations: traffic.costliestMisses
        .among(workloads.map(({ id }) => id))
        .map(({ conversation, workload: own, misses, wasted }) => ({
          conversation,
          workload: workloadName(own),
          misses,
          wasted_usd: usd(wasted),
        })),
      ...replayed,
    };
  },
});
