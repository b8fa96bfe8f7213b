import { Chart } from "@/components/charts/chart";
import { spendSeries } from "@/components/charts/spend-series";
import { periodOfStep } from "@/components/shell/periods";
import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { firstDayOf } from "@/lib/calendar";
import type { Answer } from "@/lib/reports";

interface Props {
  view: View;
  overview: Answer<"overview">;
  /** Days to point out, beside the one on which the news began. */
  marks?: { day: string; label: string }[];
}

/** A bar leads into its days, and an hour's to the day's conversations. */
export function SpendChart({ view, overview: { series, hours, grain, news }, marks = [] }: Props) {
  if (series.length === 0) return null;
  const isHourly = hours.length > 0;
  const step = isHourly ? "hour" : grain;
  const conversations = view.href("/conversations");
  const rows = isHourly
    ? hours.map((row) => ({ ...row, href: conversations }))
    : series.map((row) => ({ ...row, href: view.href("/", periodOfStep(row.day, grain, view.params)) }));
  const since = news.cause?.since;
  const onset = since && !marks.some(({ day }) => day === since) ? [{ day: since, label: "Change began" }] : [];
  return (
    <Card
      title={`Spend by ${step}`}
      csv={view.csv("/overview", isHourly ? "hours" : "series")}
      action={isHourly && <Link href={conversations}>This day's conversations</Link>}
    >
      <Chart
        label={`Executor and advisor spend by ${step}`}
        rows={rows}
        x={isHourly ? "hour" : "day"}
        xName={step}
        tz={view.tz}
        unit="dollars"
        height={230}
        series={spendSeries(rows)}
        marks={[...onset, ...marks].map(({ day, label }) => ({ x: firstDayOf(day, grain), label }))}
      />
    </Card>
  );
}
