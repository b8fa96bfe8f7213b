import type { Series } from "@/components/charts/chart";
import { spendSeries } from "@/components/charts/spend-series";
import { TimeChart } from "@/components/charts/time-chart";
import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { sumOf } from "@/lib/collections";
import { dimensionName, valueName } from "@/lib/format";
import type { Answer } from "@/lib/reports";

/** None is the executor's or the advisor's. */
const COLOURS = ["first", "second", "third", "fourth", "fifth", "sixth"];

/** Stacks the table's first values, so it follows the search and the order. */
export function ExploreChart({ view, answer }: { view: View; answer: Answer<"explore"> }) {
  const { by, grain, stacked_by: name, stacked, series } = answer;
  const { search, sort, order } = view.params;
  if (series.length < 2 || answer.rows.length === 0) return null;
  const rows = series.map(({ stacks, ...step }) => ({
    ...step,
    ...Object.fromEntries(stacks.map((cost, index) => [`stack${index}`, cost])),
  }));
  const stacks = stacked.map(
    (value, index): Series => ({
      field: `stack${index}`,
      name: valueName({ name: name as string, value }),
      colour: COLOURS[index] as string,
      shape: "stack",
    }),
  );
  // Traffic with no value can dwarf all that has one.
  const none = stacked.indexOf(null);
  const hidesNone =
    none >= 0 &&
    stacked.length > 1 &&
    sumOf(series, (step) => 2 * Number(step.stacks[none]) - Number(step.cost_usd)) > 0;
  if (hidesNone) stacks.splice(none, 1);
  // Under a search, the rest would dwarf what was searched for.
  if (!search && series.some((step) => Number(step.rest_usd)))
    stacks.push({ field: "rest_usd", name: "All others", colour: "other", shape: "stack" });
  return (
    <Card
      title={`Spend by ${grain}`}
      about={hidesNone && `Without the traffic that has no ${dimensionName(name as string)}.`}
    >
      <TimeChart
        view={view}
        label={`Spend by ${grain}`}
        grain={grain}
        steps={rows}
        linkTo={(days) => view.href("/explore", { ...days, by: by.join(), search, sort, order })}
        unit="dollars"
        series={!name || name === "role" ? spendSeries(rows) : stacks}
      />
    </Card>
  );
}
