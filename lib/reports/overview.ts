import { daysFromTo, startOfDay } from "@/lib/calendar";
import { sumOf } from "@/lib/collections";
import { dayName, dollars, percent, periodName } from "@/lib/format";
import type { Entry } from "@/lib/query/entries";
import { forecastOf, monthAt } from "@/lib/query/forecast";
import { datedDays, type Ledger } from "@/lib/query/ledger";
import { type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { loadHours, loadSeries, stepFields } from "@/lib/query/series";
import { NEWS_DAYS, periodAndBefore } from "@/lib/query/sides";
import { isCostUnknown, loadSpend, loadTotal, totalOf } from "@/lib/query/spend";
import { cacheFields, changeFields, splitFields, tally, tallyBy, tokenFields, truncationRate } from "@/lib/query/tally";
import { isTag } from "@/lib/usage/dimensions";
import { average, type Money, parseUsd, shareOf, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import type { TokenField } from "@/lib/usage/tokens";
import { STEADY, withCause } from "./cause";
import { type Explained, explain } from "./drivers";
import { defineReport } from "./report";

const RANKED_ROWS = 8;
const RANKED_TAG_KEYS = 4;

export const overview = defineReport({
  summary: "All that the Overview page shows of spend.",
  options: queryOptions,
  tables: ["models", "series", "hours", "pairs"],
  async run(ledger, query) {
    const { book } = ledger;
    const series = await loadSeries(ledger, query);
    const found = await explain(ledger, await periodAndBefore(ledger, query, NEWS_DAYS));
    const { before, after, comparability } = found;
    const spend = query.from ? after.spend : await loadSpend(ledger, query, { by: found.by });
    const { entries } = spend;
    const missed = sumMoney(entries, (entry) => (entry.kind.hidden ? entry.cost : null));
    const unpriced = entries.filter((entry) => entry.cost === null && !entry.kind.tokenless);
    const onlyDay = series.steps.length === 1 ? series.steps[0]?.day : undefined;
    return {
      ...scopeOf(query),
      dated: await datedDays(ledger, query.tz),
      news: {
        text: newsOf(found, Boolean(query.from)),
        current: scopeOf(after.query),
        baseline: scopeOf(before.query),
        cause: isSteady(found) ? null : found.cause,
        ...comparability,
      },
      total: totalOf(spend),
      cache: cacheFields(entries),
      forecast: await forecastFor(ledger, query),
      previous: query.from
        ? { from: before.query.from, to: before.query.to, ...before.total, ...cacheFields(before.entries) }
        : null,
      missed_by_top_level: {
        cost_usd: usd(missed),
        share: shareOf(
          missed,
          sumMoney(entries, (entry) => entry.cost),
        ),
      },
      unpriced_models: [...new Set(unpriced.map((entry) => book.canonical(entry.kind.model)))],
      sources: [...new Set(entries.map((entry) => entry.by.source as string))],
      has_own_prices: book.ownPrices.length + book.discounts.length > 0,
      grain: series.grain,
      series: series.steps.map(({ day, sum }) => ({ day, ...stepFields(sum) })),
      hours: onlyDay ? await loadHours(ledger, query, onlyDay) : [],
      models: tallyBy(
        entries.filter((entry) => !entry.kind.tokenless),
        (entry) => [entry.kind.role, book.canonical(entry.kind.model)],
      ).map(({ key: [role, model], items, sum }) => ({
        role,
        model,
        ...costByField(items, sum.cost),
        cost_usd: usdOrNull(sum.cost),
        ...tokenFields(sum.tokens),
      })),
      pairs: tallyBy(
        entries.filter((entry) => entry.by.advisor_model),
        ({ by }) => [by.executor_model ?? null, by.advisor_model ?? null],
      ).map(({ key: [executor_model, advisor_model], sum }) => ({
        executor_model,
        advisor_model,
        ...splitFields(sum),
        per_call_usd: usdOrNull(average(sum.advisorCost, sum.pricedCalls)),
        truncation_rate: truncationRate(sum),
      })),
      rankings: rankedDimensions(entries, found.labels).map((dimension) => rankingBy(dimension, entries, found)),
      model_ranking: rankingBy("model", entries, found),
    };
  },
});

const isSteady = ({ change, before }: Explained) =>
  Math.abs(shareOf(change, before.usage.cost) ?? Number(change)) < STEADY;

/** Such as "$3,079.00 in the 7 days to Dec 27, up 43%: agent's cache stopped hitting on Dec 22." */
function newsOf(found: Explained, isChosen: boolean): string | null {
  const { before, after, change, comparability, cause } = found;
  const [from, to] = [after.query.from as string, after.query.to as string];
  if (isCostUnknown(after.total) || (comparability.no_comparison && !isChosen)) return null;
  if (before.entries.length + after.entries.length === 0) return null;
  const days = daysFromTo(from, to);
  const period = isChosen ? `in ${periodName(from, to)}` : `in the ${days} days to ${dayName(to)}`;
  const spent = `${dollars(after.total.cost_usd)} ${days === 1 ? `on ${dayName(to)}` : period}`;
  if (comparability.no_comparison) return `${spent}.`;
  if (isSteady(found))
    return `${spent}, about the same as in the period before${found.cancelling ? `, though ${found.cancelling}` : ""}.`;
  const share = shareOf(change, before.usage.cost);
  const movement = share === null ? "up from nothing" : `${change > 0n ? "up" : "down"} ${percent(Math.abs(share))}`;
  // Days that the logs lack would pass for a change in traffic.
  if (comparability.is_partly_covered && cause?.factor === "volume")
    return `${spent}, ${movement}, but the logs cover only part of the two periods.`;
  return withCause(`${spent}, ${movement}`, cause);
}

/** This month under the same filters, whatever the period. Until it can be forecast, last month is the best guide. */
async function forecastFor(ledger: Ledger, query: Query) {
  async function spentIn(month: { from: string; to: string }) {
    const total = await loadTotal(ledger, { ...query, ...month });
    return isCostUnknown(total) ? null : total.cost_usd;
  }
  const now = Date.now();
  const month = monthAt(now, query.tz);
  const spent_usd = await spentIn(month);
  const forecast = Number(spent_usd) ? forecastOf(parseUsd(spent_usd as string), now, query.tz) : null;
  const before = monthAt(startOfDay(month.from, query.tz) - 1, query.tz);
  return {
    ...month,
    spent_usd,
    forecast_usd: usdOrNull(forecast),
    last_month: forecast === null ? { ...before, spent_usd: await spentIn(before) } : null,
  };
}

function costByField(entries: Entry[], total: Money | null) {
  const costOfFields = (...fields: TokenField[]) =>
    total === null
      ? null
      : usd(
          sumMoney(
            entries,
            ({ tokens, rates }) => rates && sumMoney(fields, (field) => BigInt(tokens[field]) * rates[field]),
          ),
        );
  return {
    input_usd: costOfFields("input"),
    cache_read_usd: costOfFields("cache_read"),
    cache_write_usd: costOfFields("write_5m", "write_1h"),
    output_usd: costOfFields("output"),
    search_usd: costOfFields("searches"),
  };
}

/** The team, the person, the most used tags, and the project. */
function rankedDimensions(entries: Entry[], labels: string[]): string[] {
  const usesOf = (name: string) => sumOf(entries, (entry) => (entry.by[name] ? entry.rows : 0));
  const used = labels.filter((name) => usesOf(name) > 0);
  const tags = used
    .filter(isTag)
    .sort((a, b) => usesOf(b) - usesOf(a))
    .slice(0, RANKED_TAG_KEYS);
  return ["team", "user", ...tags, "project"].filter((name) => used.includes(name));
}

function rankingBy(dimension: string, entries: Entry[], { before, after, comparability }: Explained) {
  const groups = tallyBy(
    entries.filter((entry) => !entry.kind.tokenless || entry.by[dimension]),
    (entry) => [entry.by[dimension] ?? null],
  );
  const rows = groups.slice(0, RANKED_ROWS).map(({ key: [value], sum }) => {
    const [from, to] = [before, after].map((side) =>
      comparability.no_comparison ? undefined : tally(side.entries.filter((entry) => entry.by[dimension] === value)),
    );
    return { value, ...splitFields(sum), ...changeFields(from, to) };
  });
  return { dimension, rows, more: groups.length - rows.length };
}
