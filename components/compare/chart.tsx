import type { Series } from "@/components/charts/chart";
import { spendSeries } from "@/components/charts/spend-series";
import { type DayMark, TimeChart, withOnset } from "@/components/charts/time-chart";
import { Card } from "@/components/ui/card";
import { firstDayOf } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { counted, sentences } from "@/lib/format";
import { type Comparing, csvOf } from "./sides";

const OF_FILTERS: Series[] = [
  { field: "baseline_cost_usd", name: "Baseline", colour: "other", shape: "line" },
  { field: "cost_usd", name: "Compared", colour: "first", shape: "line" },
];

export function CompareChart({ view, comparison, marks = [] }: Comparing & { marks?: DayMark[] }) {
  const { series, grain, compares, current, baseline, cause } = comparison;
  if (series.length < 2) return null;
  const { from, to } = current;
  const steps = series.map((step) => ({
    ...step,
    isFaint: Boolean((from && step.day < firstDayOf(from, grain)) || (to && step.day > to)),
  }));
  const ofPeriods = compares === "periods";
  const about = sentences(
    ofPeriods && (baseline.to ?? "") < (from ?? "") && "The pale bars come before the compared period.",
    marks.length > 0 && "Dashed lines mark where a team changed a setting.",
  );
  return (
    <Card title={`Spend by ${grain}`} about={about} csv={csvOf(view, "series")}>
      <TimeChart
        view={view}
        label={`Spend by ${grain}`}
        grain={grain}
        steps={steps}
        linkTo={(days) => view.href("/", days)}
        unit="dollars"
        series={ofPeriods ? spendSeries(steps) : OF_FILTERS}
        marks={withOnset(marks, cause)}
      />
    </Card>
  );
}

/** The same chart with the changes of settings, which take a replay to find. */
export async function MarkedCompareChart({ view, comparison }: Comparing) {
  const { series, grain } = comparison;
  const { changes } = await view.ask("changes");
  const shown = changes.filter(({ day }) => series.some((step) => step.day === firstDayOf(day, grain)));
  const marks = [...groupBy(shown, ({ day }) => firstDayOf(day, grain))].map(([day, same]) => ({
    day,
    label: same.length > 1 ? counted(same.length, "change") : `${same[0].team}: ${same[0].change}`,
  }));
  return <CompareChart view={view} comparison={comparison} marks={marks} />;
}
