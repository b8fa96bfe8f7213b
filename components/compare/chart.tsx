import { Chart, type Series } from "@/components/charts/chart";
import { spendSeries } from "@/components/charts/spend-series";
import { periodOfStep } from "@/components/shell/periods";
import { Card } from "@/components/ui/card";
import { firstDayOf } from "@/lib/calendar";
import { type Comparing, csvOf } from "./sides";

const OF_FILTERS: Series[] = [
  { field: "baseline_cost_usd", name: "Baseline", colour: "other", shape: "line" },
  { field: "cost_usd", name: "Compared", colour: "first", shape: "line" },
];

export function CompareChart({ view, comparison: { series, grain, compares, current, baseline, cause } }: Comparing) {
  if (series.length < 2) return null;
  const isIn = (day: string, { from, to }: typeof current) =>
    (!from || day >= firstDayOf(from, grain)) && (!to || day <= to);
  const rows = series.map((step) => ({
    ...step,
    isFaint: !isIn(step.day, current),
    href: view.href("/", periodOfStep(step.day, grain, isIn(step.day, current) ? current : { from: null, to: null })),
  }));
  const ofPeriods = compares === "periods";
  return (
    <Card
      title={`Spend by ${grain}`}
      about={
        ofPeriods && (baseline.to ?? "") < (current.from ?? "") && "The pale bars come before the compared period."
      }
      csv={csvOf(view, "series")}
    >
      <Chart
        label={`Spend by ${grain}`}
        rows={rows}
        x="day"
        xName={grain}
        unit="dollars"
        height={220}
        marks={cause?.since ? [{ x: firstDayOf(cause.since, grain), label: "Change began" }] : []}
        series={ofPeriods ? spendSeries(rows) : OF_FILTERS}
      />
    </Card>
  );
}
