import { type Period, periodOfStep } from "@/components/shell/periods";
import type { View } from "@/components/shell/view";
import { firstDayOf, type Grain } from "@/lib/calendar";
import { Chart, type ChartProps } from "./chart";

export interface DayMark {
  day: string;
  label: string;
}

/** Adds the day on which a change in spend began, unless a mark already names that day. */
export const withOnset = (marks: DayMark[], cause: { since: string | null } | null): DayMark[] =>
  cause?.since && !marks.some(({ day }) => day === cause.since)
    ? [{ day: cause.since, label: "Change began" }, ...marks]
    : marks;

interface Props extends Pick<ChartProps, "label" | "unit" | "series"> {
  view: View;
  grain: Grain;
  steps: { day: string }[];
  /** Where a click on a step leads, given its days. */
  linkTo(days: Period): string;
  marks?: DayMark[];
}

/** A chart by day, week or month, in which each step leads into its own days. */
export function TimeChart({ view, grain, steps, linkTo, marks = [], ...chart }: Props) {
  return (
    <Chart
      {...chart}
      rows={steps.map((step) => ({ ...step, href: linkTo(periodOfStep(step.day, grain, view.params)) }))}
      x="day"
      xName={grain}
      height={220}
      marks={marks.map(({ day, label }) => ({ x: firstDayOf(day, grain), label }))}
    />
  );
}
