import { Chart } from "@/components/charts/chart";
import { spendSeries } from "@/components/charts/spend-series";
import { type DayMark, TimeChart, withOnset } from "@/components/charts/time-chart";
import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { timeValue } from "@/lib/calendar";
import type { Answer } from "@/lib/reports";

interface Props {
  view: View;
  overview: Answer<"overview">;
  /** Days to point out, beside the one on which the news began. */
  marks?: DayMark[];
}

/** A bar leads into its days, and an hour's to the conversations of that hour. */
export function SpendChart({ view, overview: { series, hours, grain, news }, marks = [] }: Props) {
  if (series.length === 0) return null;
  if (hours.length > 0) {
    const conversations = view.href("/conversations");
    return (
      <Card
        title="Spend by hour"
        csv={view.csv("/overview", "hours")}
        action={<Link href={conversations}>This day's conversations</Link>}
      >
        <Chart
          label="Spend by hour"
          rows={hours.map((row) => ({
            ...row,
            href: view.narrowed("/explore", [`hour=${timeValue(Date.parse(row.hour), "hour", view.tz)}`], {
              by: "conversation",
            }),
          }))}
          x="hour"
          xName="hour"
          tz={view.tz}
          unit="dollars"
          height={220}
          series={spendSeries(hours)}
        />
      </Card>
    );
  }
  return (
    <Card title={`Spend by ${grain}`} csv={view.csv("/overview", "series")}>
      <TimeChart
        view={view}
        label={`Spend by ${grain}`}
        grain={grain}
        steps={series}
        linkTo={(days) => view.href("/", days)}
        unit="dollars"
        series={spendSeries(series)}
        marks={withOnset(marks, view.params.from ? news.cause : null)}
      />
    </Card>
  );
}
