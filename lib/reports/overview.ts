import { dayAt } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { type Dimension, dimensionNamed, valueIn } from "@/lib/query/dimensions";
import { datedDays } from "@/lib/query/ledger";
import { periodBefore, queryOptions, scopeOf } from "@/lib/query/query";
import { loadSeries } from "@/lib/query/series";
import { type Entry, loadSpend } from "@/lib/query/spend";
import { splitFields, tallyBy, tokenFields, totalOf, truncationRate } from "@/lib/query/tally";
import { average, type Money, shareOf, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { TokenField } from "@/lib/usage/tokens";
import { defineReport } from "./report";

const RANKED_ROWS = 8;
const RANKED_TAG_KEYS = 4;

export const overview = defineReport({
  summary: "All that the Overview page shows of spend.",
  options: queryOptions,
  tables: ["models", "series", "pairs"],
  async run(ledger, query) {
    const { book } = ledger;
    const series = await loadSeries(ledger, query);
    const spend = await loadSpend(ledger, query);
    const { entries } = spend;
    const total = totalOf(spend);
    const before = query.from && periodBefore(query, query.from, query.to ?? dayAt(Date.now(), query.tz));
    const missed = sumMoney(entries, (entry) => (entry.kind.hidden ? entry.cost : null));
    const unpriced = entries.filter((entry) => entry.cost === null && !entry.kind.tokenless);
    return {
      ...scopeOf(query),
      dated: await datedDays(ledger, query.tz),
      total,
      previous: before ? { from: before.from, to: before.to, ...totalOf(await loadSpend(ledger, before)) } : null,
      missed_by_top_level: {
        cost_usd: usd(missed),
        share: shareOf(
          missed,
          sumMoney(entries, (entry) => entry.cost),
        ),
      },
      unpriced_models: [...new Set(unpriced.map((entry) => book.canonical(entry.kind.model)))],
      sources: [...new Set(entries.map((entry) => entry.labels.source))],
      has_own_prices: book.ownPrices.length + book.discounts.length > 0,
      grain: series.grain,
      series: series.steps.map(({ day, sum }) => ({
        day,
        ...splitFields(sum),
        cost_usd: sum.unpricedTokens ? usdOrNull(sum.cost) : usd(sum.cost ?? 0n),
      })),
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
        entries.filter((entry) => entry.labels.advisor),
        ({ labels }) => [book.canonical(labels.executor), book.canonical(labels.advisor)],
      ).map(({ key: [executor_model, advisor_model], sum }) => ({
        executor_model,
        advisor_model,
        ...splitFields(sum),
        per_call_usd: usdOrNull(average(sum.advisorCost, sum.pricedCalls)),
        truncation_rate: truncationRate(sum),
      })),
      rankings: rankings(entries, book),
    };
  },
});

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

/** One list for projects and one for each of the most used tags. */
function rankings(entries: Entry[], book: PriceBook) {
  const tagKeys = [
    ...groupBy(
      entries.flatMap((entry) => Object.keys(entry.labels.tags ?? {})),
      String,
    ),
  ]
    .sort(
      ([a, usesOfA], [b, usesOfB]) => Number(b === "team") - Number(a === "team") || usesOfB.length - usesOfA.length,
    )
    .slice(0, RANKED_TAG_KEYS)
    .map(([key]) => `tag:${key}`);
  return [...tagKeys, "project"].flatMap((dimension) => {
    const named = dimensionNamed(dimension) as Dimension;
    const groups = tallyBy(entries, (entry) => [valueIn(entry, named, book)]);
    if (groups.every(({ key }) => key[0] === null)) return [];
    const rows = groups.slice(0, RANKED_ROWS).map(({ key: [value], sum }) => ({ value, ...splitFields(sum) }));
    return { dimension, rows, more: groups.length - rows.length };
  });
}
