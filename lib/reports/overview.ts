import { dayAt } from "@/lib/calendar";
import { sumOf } from "@/lib/collections";
import { datedDays } from "@/lib/query/ledger";
import { periodBefore, queryOptions, scopeOf } from "@/lib/query/query";
import { loadSeries } from "@/lib/query/series";
import { type Entry, loadSpend } from "@/lib/query/spend";
import { standingOf } from "@/lib/query/standing";
import { splitFields, tallyBy, tokenFields, totalOf, truncationRate } from "@/lib/query/tally";
import { isTag } from "@/lib/usage/dimensions";
import { average, type Money, shareOf, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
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
    const ranked = (await ledger.usage.dimensions()).filter(({ name }) => isTag(name) || name === "project");
    const [quick, slow] = [false, true].map((many) =>
      ranked.filter(({ hasManyValues }) => hasManyValues === many).map(({ name }) => name),
    ) as [string[], string[]];
    const spend = await loadSpend(ledger, query, { by: ["source", "executor_model", "advisor_model", ...quick] });
    const { entries } = spend;
    const total = totalOf(spend);
    const before = query.from && periodBefore(query, query.from, query.to ?? dayAt(Date.now(), query.tz));
    const previous = before && { query: before, total: totalOf(await loadSpend(ledger, before)) };
    const missed = sumMoney(entries, (entry) => (entry.kind.hidden ? entry.cost : null));
    const unpriced = entries.filter((entry) => entry.cost === null && !entry.kind.tokenless);
    return {
      ...scopeOf(query),
      dated: await datedDays(ledger, query.tz),
      total,
      previous: previous ? { from: previous.query.from, to: previous.query.to, ...previous.total } : null,
      standing: previous ? await standingOf(ledger, previous, { query, total }) : null,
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
        entries.filter((entry) => entry.by.advisor_model),
        ({ by }) => [by.executor_model ?? null, by.advisor_model ?? null],
      ).map(({ key: [executor_model, advisor_model], sum }) => ({
        executor_model,
        advisor_model,
        ...splitFields(sum),
        per_call_usd: usdOrNull(average(sum.advisorCost, sum.pricedCalls)),
        truncation_rate: truncationRate(sum),
      })),
      rankings: rankings(entries, quick),
      rankings_apart: slow.slice(0, RANKED_TAG_KEYS),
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
function rankings(entries: Entry[], dimensions: string[]) {
  const usesOf = (tag: string) =>
    tag === "tag:team" ? Number.MAX_VALUE : sumOf(entries, (entry) => (entry.by[tag] ? entry.rows : 0));
  const tags = dimensions
    .filter(isTag)
    .sort((a, b) => usesOf(b) - usesOf(a))
    .slice(0, RANKED_TAG_KEYS);
  return [...tags, ...dimensions.filter((name) => !isTag(name))].flatMap((dimension) => {
    const groups = tallyBy(entries, (entry) => [entry.by[dimension] ?? null]);
    if (groups.every(({ key }) => key[0] === null)) return [];
    const rows = groups.slice(0, RANKED_ROWS).map(({ key: [value], sum }) => ({ value, ...splitFields(sum) }));
    return { dimension, rows, more: groups.length - rows.length };
  });
}
