"use client";

import { useRouter } from "next/navigation";
import { type MouseEvent, useRef, useTransition } from "react";
import {
  Area,
  Bar,
  CartesianGrid,
  ComposedChart,
  Line,
  Rectangle,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import { Swatch } from "@/components/ui/badge";
import { PendingBar } from "@/components/ui/link";
import { groupBy } from "@/lib/collections";
import { count, counted, dayName, dollarRange, dollars, monthName, percent, timeName } from "@/lib/format";
import { dollarTick, TICK } from "./axes";

export interface Series {
  /** A field of the rows. A range has two: its low and its high end. */
  field: string | [string, string];
  name: string;
  colour: string;
  shape: "bar" | "stack" | "line" | "range";
  /** For a line whose colour is close to another's. */
  isDashed?: true;
}

const FORMATS = {
  dollars: { value: dollars, tick: dollarTick },
  percent: { value: percent, tick: percent },
  count: { value: count, tick: (value: number) => count(value) },
};

export interface ChartProps {
  label: string;
  /** A row with an `href` leads there, by a click or by Enter. One that `isFaint` has pale bars. */
  rows: object[];
  x: string;
  /** A day axis names its steps by this. Otherwise the axis is titled with it. */
  xName: "hour" | "day" | "week" | "month" | (string & {});
  /** The zone of an axis of hours. */
  tz?: string;
  /** Spaces the x values as numbers, so that a mark can fall between two. */
  ticks?: number[];
  unit: keyof typeof FORMATS;
  series: Series[];
  marks?: { x: string | number; label: string }[];
  height?: number;
}

/** Each label has a line of its own, so that none runs into another. Repeated and further labels are in the tooltip alone. */
const MOST_LABELS = 3;
const LABEL_HEIGHT = 14;

/** Floats only draw the picture. The figures in a tooltip come from the rows' exact text. */
function drawnValue(row: Record<string, unknown>, { field }: Series) {
  const drawn = (name: string) => (row[name] === null ? null : Number(row[name]));
  return typeof field === "string" ? drawn(field) : field.map(drawn);
}

const TIME_AXES: Record<
  string,
  { tick(value: string, tz: string): string; heading(value: string, tz: string): string }
> = {
  hour: { tick: (time, tz) => timeName(time, tz, "clock").slice(0, 5), heading: (time, tz) => timeName(time, tz) },
  day: { tick: (day) => dayName(day), heading: (day) => dayName(day, true) },
  week: { tick: (day) => dayName(day), heading: (day) => `The week from ${dayName(day, true)}` },
  month: { tick: (day) => monthName(day, "short"), heading: (day) => monthName(day) },
};

/** A line draws nothing for a point with no neighbour, so such a series gets dots. */
function hasLonePoint(rows: object[], one: Series): boolean {
  const isDrawn = (index: number) => rows[index] && drawnValue(rows[index] as never, one) !== null;
  return rows.some((_, index) => isDrawn(index) && !isDrawn(index - 1) && !isDrawn(index + 1));
}

export function Chart({
  label,
  rows,
  x,
  xName,
  tz = "UTC",
  ticks,
  unit,
  series,
  marks: given = [],
  height = 260,
}: ChartProps) {
  const router = useRouter();
  const [isPending, startTransition] = useTransition();
  const pointedAt = useRef<{ href?: string } | undefined>(undefined);
  const follow = (row = pointedAt.current) => row?.href && startTransition(() => router.push(row.href as string));
  /** A tap moves no pointer first, so the chart's own active row can still be that of the tap before. */
  function indexAt({ clientX, currentTarget }: MouseEvent<Element>) {
    const { left = 0, width = 0 } =
      currentTarget.querySelector(".recharts-cartesian-grid")?.getBoundingClientRect() ?? {};
    const share = (clientX - left) / width;
    const hasBars = series.some(({ shape }) => shape === "bar" || shape === "stack");
    return hasBars ? Math.floor(share * rows.length) : Math.round(share * (rows.length - 1));
  }
  const hasLinks = rows.some((row) => "href" in row);
  const marks = [...groupBy(given, (mark) => mark.x)]
    .filter(([at]) => ticks || rows.some((row) => row[x as keyof object] === at))
    .map(([at, same]) => ({ x: at, label: [...new Set(same.map((mark) => mark.label))].join(", ") }));
  const labelled = [...groupBy(marks, (mark) => mark.label).values()].map(([first]) => first).slice(0, MOST_LABELS);
  // A label near an edge runs inward, so that it is not cut off.
  const anchorOf = (at: string | number) => {
    const place = rows.findIndex((row) => row[x as keyof object] === at) / rows.length;
    return place > 0.65 ? "end" : place >= 0 && place < 0.35 ? "start" : "middle";
  };
  const values = rows.flatMap((row) => series.flatMap((one) => drawnValue(row as never, one)));
  // An axis with nothing on it would show an unknown cost as zero.
  if (unit === "dollars" && values.includes(null) && !values.some(Boolean))
    return <p className="py-4 text-muted">There is nothing to draw, since these costs are unknown.</p>;
  const unknownSteps = rows.filter((row) => "cost_usd" in row && row.cost_usd === null).length;
  const timeAxis = TIME_AXES[xName];
  const isTime = timeAxis !== undefined;
  const tickOf = (value: string | number) =>
    timeAxis?.tick(String(value), tz) ?? (typeof value === "number" ? count(value) : value);
  const headingOf = (value: string | number) => timeAxis?.heading(String(value), tz) ?? `${xName}: ${tickOf(value)}`;
  const textOf = (row: Record<string, never>, { field }: Series) =>
    typeof field === "string"
      ? FORMATS[unit].value(row[field])
      : dollarRange(String(row[field[0]]), String(row[field[1]]));
  return (
    <figure aria-label={label} className="flex flex-col gap-2" onKeyDown={(event) => event.key === "Enter" && follow()}>
      {isPending && <PendingBar />}
      {series.length > 1 && (
        <div className="flex flex-wrap gap-x-4 text-[13px] text-muted *:max-w-64 *:truncate">
          {series.map(({ name, colour }) => (
            <Swatch key={name} colour={colour}>
              {name}
            </Swatch>
          ))}
        </div>
      )}
      <ComposedChart
        responsive
        data={rows}
        title={label}
        style={{ width: "100%", height, cursor: hasLinks ? "pointer" : undefined }}
        onClick={({ activeIndex }, event) => follow(rows[ticks ? Number(activeIndex ?? -1) : indexAt(event)] ?? {})}
        margin={{ top: 8 + LABEL_HEIGHT * labelled.length, right: 16, bottom: 0, left: 0 }}
        barCategoryGap="14%"
      >
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        <XAxis
          dataKey={x}
          tickFormatter={tickOf}
          tick={TICK}
          tickLine={false}
          stroke="var(--color-line)"
          minTickGap={isTime ? 28 : 8}
          {...(ticks && { ticks, padding: { left: 6 }, type: "number", domain: ["dataMin", "dataMax"] })}
        />
        <YAxis
          tickFormatter={FORMATS[unit].tick}
          tick={TICK}
          tickLine={false}
          axisLine={false}
          width="auto"
          allowDecimals={unit !== "count"}
          // With nothing but zeros to go by, the axis would run to 400%.
          domain={unit === "percent" && !values.some(Boolean) ? [0, 1] : undefined}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: "var(--color-other)" }}
          content={({ payload }) => {
            const row = payload?.[0]?.payload;
            pointedAt.current = row;
            return (
              row && (
                <div className="card flex flex-col gap-1 p-2.5 text-[13px] shadow-lg">
                  <span className="font-medium">{headingOf(row[x])}</span>
                  <span className="max-w-64 text-muted empty:hidden">
                    {!ticks && marks.find((mark) => mark.x === row[x])?.label}
                  </span>
                  {series.map((one) => (
                    <span key={one.name} className="flex justify-between gap-5 tabular-nums">
                      <Swatch colour={one.colour}>{one.name}</Swatch>
                      {textOf(row, one)}
                    </span>
                  ))}
                </div>
              )
            );
          }}
        />
        {series.map((one) => {
          const colour = `var(--color-${one.colour})`;
          const shared = {
            name: one.name,
            dataKey: (row: Record<string, unknown>) => drawnValue(row, one),
            isAnimationActive: false,
          };
          if (one.shape === "range")
            return <Area key={one.name} {...shared} fill={colour} fillOpacity={0.25} stroke={colour} />;
          if (one.shape === "line")
            return (
              <Line
                key={one.name}
                {...shared}
                stroke={colour}
                strokeWidth={2}
                strokeDasharray={one.isDashed && "5 4"}
                dot={(rows.length < 16 || hasLonePoint(rows, one)) && { r: 2.5, fill: colour }}
              />
            );
          return (
            <Bar
              key={one.name}
              {...shared}
              fill={colour}
              stackId={one.shape === "stack" ? "all" : undefined}
              maxBarSize={44}
              shape={(bar) => <Rectangle {...bar} fillOpacity={bar.payload.isFaint ? 0.4 : 1} />}
            />
          );
        })}
        <ReferenceLine y={0} ifOverflow="extendDomain" stroke="var(--color-other)" />
        {marks.map((mark) => (
          <ReferenceLine
            key={mark.x}
            x={mark.x}
            stroke="var(--color-ink)"
            strokeDasharray="3 3"
            strokeOpacity={marks.length > MOST_LABELS ? 0.35 : 1}
            label={{
              value: labelled.includes(mark) ? mark.label : "",
              position: "top",
              textAnchor: anchorOf(mark.x),
              offset: 5 + LABEL_HEIGHT * labelled.indexOf(mark),
              fill: "var(--color-ink)",
              fontSize: 12,
            }}
          />
        ))}
      </ComposedChart>
      {!isTime && <figcaption className="-mt-2 text-center text-xs text-muted">{xName}</figcaption>}
      {isTime && unit === "dollars" && unknownSteps > 0 && (
        <figcaption className="text-[13px] text-warn">
          The cost of {counted(unknownSteps, xName)} is unknown, and is left blank.
        </figcaption>
      )}
    </figure>
  );
}
