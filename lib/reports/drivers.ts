import type * as z from "zod";
import { findDrivers } from "@/lib/analysis/compare/drivers";
import { FACTORS, type Factor, type Split, splitWith, type Usage, usageOf } from "@/lib/analysis/compare/factors";
import { movementOf } from "@/lib/analysis/compare/wording";
import { OWNER_DIMENSIONS } from "@/lib/analysis/replay";
import { ratio } from "@/lib/collections";
import { day } from "@/lib/options";
import { comparabilityOf } from "@/lib/query/comparability";
import type { Ledger } from "@/lib/query/ledger";
import { filters, filterText, type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { loadSeries, stepFields } from "@/lib/query/series";
import { atLikeHours, latestAgainst, periodAndBefore, type Sides } from "@/lib/query/sides";
import { loadSpend, totalOf } from "@/lib/query/spend";
import { cacheFields, tally } from "@/lib/query/tally";
import { FEW_VALUES } from "@/lib/query/usage-store";
import { dimensionsInUse } from "@/lib/query/values";
import { dimensionOf } from "@/lib/usage/dimensions";
import { average, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { cancellingIn, causeOf, nameOf, withCause } from "./cause";
import { defineReport } from "./report";

const DEFAULT_DAYS = 30;

export const compareOptions = queryOptions
  .safeExtend({
    vs_from: day.optional().describe("The baseline's first day. By default the baseline is the period just before."),
    vs_to: day.optional().describe("The baseline's last day."),
    vs_filter: filters
      .optional()
      .describe("The baseline's filters, in place of the others. The period then stays the same."),
  })
  .refine(({ vs_from, vs_to }) => !vs_from || !vs_to || vs_from <= vs_to, {
    path: ["vs_to"],
    error: "It is before the baseline's first day.",
  });

type Options = z.output<typeof compareOptions>;

export async function sidesOf(ledger: Ledger, { vs_from, vs_to, vs_filter, ...query }: Options): Promise<Sides> {
  const filter = vs_filter ?? query.filter;
  if (!vs_from && !vs_to)
    return vs_filter
      ? { baseline: { ...query, filter }, current: query }
      : periodAndBefore(ledger, query, DEFAULT_DAYS);
  const baseline = { ...query, filter, from: vs_from, to: vs_to };
  return atLikeHours(
    query.from || query.to ? { baseline, current: query } : await latestAgainst(ledger, query, baseline, DEFAULT_DAYS),
  );
}

/** The labels that can explain a change. One with very many values, such as a request's id, explains nothing. */
export async function fewValuedLabels(ledger: Ledger): Promise<string[]> {
  return (await dimensionsInUse(ledger))
    .filter(({ name }) => dimensionOf(name).on === "names" || OWNER_DIMENSIONS.includes(name))
    .flatMap(({ name, values }) => (values > FEW_VALUES || name === "source" ? [] : name));
}

const filterOn = ({ filter }: Query, name: string) =>
  filter
    .filter((one) => one.name === name)
    .map(filterText)
    .sort();

/** A dimension that the filters fix, or set the sides apart by, explains nothing. */
function isOpen({ baseline, current }: Sides, name: string): boolean {
  const [before, after] = [filterOn(baseline, name), filterOn(current, name)];
  return after.length !== 1 && JSON.stringify(before) === JSON.stringify(after);
}

const splitFields = (split: Split) => ({
  volume_usd: usd(split.volume),
  prompt_size_usd: usd(split.prompt_size),
  cache_usd: usd(split.cache),
  output_usd: usd(split.output),
  model_usd: usd(split.model),
  advisor_usd: usd(split.advisor),
});

/** What each factor stood at on one side. */
const LEVELS: Record<Factor, (usage: Usage) => number | string | null> = {
  volume: ({ requests }) => Number(requests),
  prompt_size: ({ prompt, requests }) => ratio(Number(prompt), Number(requests)),
  cache: ({ cacheRead, prompt }) => ratio(Number(cacheRead), Number(prompt)),
  output: ({ output, requests }) => ratio(Number(output), Number(requests)),
  model: ({ uncachedCost, pricedPrompt }) => usdOrNull(average(uncachedCost * 1_000_000n, Number(pricedPrompt))),
  advisor: ({ advisorCost, requests }) => usdOrNull(average(advisorCost, Number(requests))),
};

/** The change in total spend between two sides, and whose it is. */
export async function explain(ledger: Ledger, sides: Sides) {
  const labels = await fewValuedLabels(ledger);
  const by = [...labels, "source", "executor_model", "advisor_model", "model"];
  async function load(query: Query) {
    const spend = await loadSpend(ledger, query, { by });
    return { query, spend, entries: spend.entries, total: totalOf(spend), usage: usageOf(spend.entries) };
  }
  const [before, after] = [await load(sides.baseline), await load(sides.current)];
  const comparability = await comparabilityOf(ledger, before, after);
  const open = [...labels, "executor_model"].filter((name) => isOpen(sides, name));
  const drivers = comparability.no_comparison ? [] : findDrivers(before.entries, after.entries, [...open, "source"]);
  const split = splitWith((factor) => sumMoney(drivers, (driver) => driver.split[factor]));
  const change = after.usage.cost - before.usage.cost;
  const cause = await causeOf(ledger, sides, drivers, split, change);
  const cancelling = cancellingIn(drivers, sides, before.usage.cost);
  return { labels, by, before, after, comparability, drivers, split, change, cause, cancelling };
}

export type Explained = Awaited<ReturnType<typeof explain>>;

function verdictOn({ comparability, before, after, change, cause, cancelling }: Explained, ofFilters: boolean): string {
  if (comparability.no_comparison) return comparability.no_comparison;
  if (before.entries.length + after.entries.length === 0) return "Neither side has any traffic.";
  if (change === 0n) return `Spend is the same on both sides${cancelling ? `, though ${cancelling}` : ""}.`;
  return withCause(`Spend ${movementOf(change, before.usage.cost, ofFilters)}`, cause);
}

async function seriesOf(ledger: Ledger, { baseline, current }: Sides, ofFilters: boolean) {
  const [from, to] = (["from", "to"] as const).map((edge) =>
    baseline[edge] && current[edge] ? [baseline[edge], current[edge]].sort()[edge === "from" ? 0 : 1] : undefined,
  );
  const own = await loadSeries(ledger, { ...current, from, to });
  const other = ofFilters ? await loadSeries(ledger, { ...baseline, from, to }) : undefined;
  const series = (own.steps.length ? own.steps : (other?.steps ?? [])).map((step, index) => {
    const { cost_usd, executor_usd, advisor_usd, other_usd } = stepFields(own.steps[index]?.sum ?? tally([]));
    const against = other && stepFields(other.steps[index]?.sum ?? tally([]));
    return {
      day: step.day,
      cost_usd,
      executor_usd,
      advisor_usd,
      other_usd,
      baseline_cost_usd: against?.cost_usd ?? null,
      baseline_advisor_usd: against?.advisor_usd ?? null,
    };
  });
  return { grain: own.grain, series };
}

/** The part of a comparison that needs no replay, so that its page opens at once. */
export const drivers = defineReport({
  summary: "Two periods or two filters, with the change in total spend shared out among its drivers.",
  options: compareOptions,
  async run(ledger, given) {
    const sides = await sidesOf(ledger, given);
    const found = await explain(ledger, sides);
    const { before, after, comparability } = found;
    const ofFilters = given.vs_filter !== undefined;
    const sideOf = ({ query, total, entries }: typeof before) => ({
      ...scopeOf(query),
      ...total,
      ...cacheFields(entries),
    });
    const levelOf = (factor: Factor, { usage, total }: typeof before) =>
      factor === "advisor" && total.advisor_usd === null ? null : LEVELS[factor](usage);
    return {
      tz: given.tz,
      verdict: verdictOn(found, ofFilters),
      ...comparability,
      compares: ofFilters ? ("filters" as const) : ("periods" as const),
      baseline: sideOf(before),
      current: sideOf(after),
      total_change_usd: comparability.no_comparison ? null : usd(found.change),
      cause: found.cause,
      drivers: found.drivers.map((driver) => ({
        dimension: driver.label.name,
        value: driver.label.value,
        name: nameOf(driver, sides, found.drivers.length === 1),
        change_usd: usd(driver.change),
        factor: driver.factor,
        baseline_usd: usd(sumMoney(driver.before, (entry) => entry.cost)),
        current_usd: usd(sumMoney(driver.after, (entry) => entry.cost)),
        ...splitFields(driver.split),
        filter: driver.filter.map(filterText),
        without: driver.without.map(filterText),
      })),
      factors: (comparability.no_comparison ? [] : FACTORS).map((factor) => ({
        factor,
        change_usd: usd(found.split[factor]),
        baseline: levelOf(factor, before),
        compared: levelOf(factor, after),
      })),
      ...(await seriesOf(ledger, sides, ofFilters)),
    };
  },
});
