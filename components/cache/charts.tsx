import { TimeChart } from "@/components/charts/time-chart";
import type { Period } from "@/components/shell/periods";
import type { View } from "@/components/shell/view";
import { Card, Columns } from "@/components/ui/card";
import type { Answer } from "@/lib/reports";

/** A bar leads to the same page for its days, and keeps the workload that a plan's link chose. */
export function CacheCharts({ view, result, csv }: { view: View; result: Answer<"cache">; csv: string }) {
  const { series, grain, causes, recommendation, workloads } = result;
  if (series.length < 2) return null;
  const filters = (recommendation && workloads[0]?.filter) || [];
  const axis = { view, grain, steps: series, linkTo: (days: Period) => view.narrowed("/cache", filters, days) };
  return (
    <Columns>
      <Card title={`Hit rate by ${grain}`} csv={csv}>
        <TimeChart
          {...axis}
          label="The share of prompt tokens read from the cache"
          unit="percent"
          series={[{ field: "hit_rate", name: "Hit rate", colour: "executor", shape: "bar" }]}
        />
      </Card>
      {causes.length > 0 && (
        <Card title="What misses cost">
          <TimeChart
            {...axis}
            label="What cache misses cost"
            unit="dollars"
            series={[{ field: "wasted_usd", name: "Cost of misses", colour: "second", shape: "bar" }]}
          />
        </Card>
      )}
    </Columns>
  );
}
