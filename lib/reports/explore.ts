import * as z from "zod";
import { groupBy } from "@/lib/collections";
import { oneOf, wholeNumber } from "@/lib/options";
import { comparabilityOf } from "@/lib/query/comparability";
import type { Ledger } from "@/lib/query/ledger";
import { pagingOptions } from "@/lib/query/paging";
import { dimensionList, narrowed, type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { conversationsIn, ORDERS, rankGroups, tallyGroups } from "@/lib/query/ranking";
import { loadSeries, stepFields } from "@/lib/query/series";
import { NEWS_DAYS, periodAndBefore } from "@/lib/query/sides";
import { loadTotal } from "@/lib/query/spend";
import { cacheFields, changeFields, splitFields, tally, truncationRate } from "@/lib/query/tally";
import { dimensionNamed } from "@/lib/usage/dimensions";
import { average, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { dimensionsToOffer } from "./contents";
import { defineReport } from "./report";

const MOST_STACKED = 6;
/** Each page ranks all the rows anew, so a CSV takes them in long ones. */
const LONGEST_PAGE = 10_000;

const isTime = (name: string) => dimensionNamed(name)?.on === "time";

/** Spend over time: that of some values of a dimension, and of all the others together. */
async function stacksOf(ledger: Ledger, query: Query, name: string | undefined, values: (string | null)[]) {
  const whole = await loadSeries(ledger, query);
  const filter = name ? values.map((value) => ({ name, value })) : [];
  const own = name && values.length ? await loadSeries(ledger, narrowed(query, filter), [name]) : undefined;
  return {
    grain: whole.grain,
    stacked_by: name ?? null,
    stacked: values,
    series: whole.steps.map(({ day, sum }, index) => {
      const entries = own?.steps[index]?.entries ?? [];
      const byValue = groupBy(entries, (entry) => entry.by[name as string] ?? null);
      return {
        day,
        ...stepFields(sum),
        /** In the order of `stacked`. */
        stacks: values.map((value) => stepFields(tally(byValue.get(value) ?? [])).cost_usd),
        rest_usd: usd((sum.cost ?? 0n) - sumMoney(entries, (entry) => entry.cost)),
      };
    }),
  };
}

/** Each side's total, and whether the two can be compared. */
async function comparisonFor(ledger: Ledger, query: Query) {
  const sides = await periodAndBefore(ledger, query, NEWS_DAYS);
  const load = async (side: Query) => ({ query: side, total: await loadTotal(ledger, side) });
  return { sides, comparability: await comparabilityOf(ledger, await load(sides.baseline), await load(sides.current)) };
}

export const explore = defineReport({
  summary: "Spend by one dimension or two, with its change, cost per conversation, hit rate and truncation.",
  options: queryOptions.safeExtend({
    by: dimensionList
      .refine((names) => names.length <= 2, "Use one dimension or two. `report` takes more.")
      .refine((names) => names.filter(isTime).length <= 1, "Use only one of hour, day, week and month.")
      .optional()
      .describe("One dimension, or two with a comma between. By default the team, the project or the model."),
    search: z.string().normalize("NFC").optional().describe("Only rows with a value that holds this text."),
    sort: oneOf(ORDERS).default("cost").describe("The column to sort by."),
    order: oneOf(["asc", "desc"]).optional().describe("By default the highest first, and names from A."),
    ...pagingOptions,
    limit: wholeNumber(1, LONGEST_PAGE).default(100).describe("Rows a page."),
  }),
  tables: ["rows"],
  rowsPerCsvPage: LONGEST_PAGE,
  thread: () => "scan",
  async run(ledger, { by: asked, search, sort, order = sort === "name" ? "asc" : "desc", cursor, limit, ...query }) {
    const dimensions = await dimensionsToOffer(ledger);
    const isOpen = (name: string) => dimensions.includes(name) && !query.filter.some((one) => one.name === name);
    const by = asked?.length ? asked : [["team", "project"].find(isOpen) ?? "model"];
    // A day has no counterpart in the period before, and all the data has no period before it.
    const comparison = by.some(isTime) || !query.from ? undefined : await comparisonFor(ledger, query);
    const sides = comparison?.comparability.no_comparison ? undefined : comparison?.sides;
    const offset = Math.min(Math.max(0, Math.floor(cursor?.[0] || 0)), Number.MAX_SAFE_INTEGER);
    const wanted = { order: sort, isAscending: order === "asc", search, offset, limit, sides };
    const { groups, count } = await rankGroups(ledger, query, by, wanted);

    const tallies = await tallyGroups(ledger, query, by, groups);
    const conversations = await conversationsIn(ledger, query, by, groups);
    const earlier = sides && (await tallyGroups(ledger, sides.baseline, by, groups));
    const rows = tallies.map(({ items, sum }, index) => ({
      ...(Object.fromEntries(by.map((name, column) => [name, groups[index]?.[column] ?? null])) as object),
      ...splitFields(sum),
      cost_usd: stepFields(sum).cost_usd,
      ...changeFields(earlier?.[index]?.sum, sum),
      conversations: conversations[index] ?? 0,
      per_conversation_usd: usdOrNull(sum.cost === null ? null : average(sum.cost, conversations[index] ?? 0)),
      hit_rate: cacheFields(items).hit_rate,
      truncation_rate: truncationRate(sum),
      unpriced_tokens: sum.unpricedTokens,
    }));
    const column = by.findIndex((name) => !isTime(name));
    const stacked =
      column < 0 ? [] : [...new Set(groups.map((values) => values[column] ?? null))].slice(0, MOST_STACKED);
    return {
      ...scopeOf(query),
      by,
      sort,
      order,
      dimensions,
      total: await loadTotal(ledger, query),
      comparison: comparison
        ? {
            current: scopeOf(comparison.sides.current),
            baseline: scopeOf(comparison.sides.baseline),
            ...comparison.comparability,
          }
        : null,
      row_count: count,
      rows,
      next_cursor: offset + limit < count ? String(offset + limit) : null,
      ...(await stacksOf(ledger, query, by[column], stacked)),
    };
  },
});

export type ExploreRow = Awaited<ReturnType<typeof explore.run>>["rows"][number] & Record<string, unknown>;
