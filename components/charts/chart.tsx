"use client";

import { Area, Bar, CartesianGrid, ComposedChart, Line, ReferenceLine, Tooltip, XAxis, YAxis } from "recharts";
import { Swatch } from "@/components/ui/badge";
import { count, dayName, dollarRange, dollars, exactDollars, percent } from "@/lib/format";

export interface Series {
  /** A field of the rows. A range has two: its low and its high end. */
  field: string | [string, string];
  name: string;
  colour: string;
  shape: "bar" | "stack" | "line" | "range";
}

const FORMATS = {
  dollars: {
    value: dollars,
    tick: (value: number) => exactDollars(value).replace(/\.00$/, ""),
  },
  percent: { value: percent, tick: percent },
  count: { value: count, tick: (value: number) => count(value) },
};

interface Props {
  label: string;
  rows: object[];
  x: string;
  /** A day axis names its steps by this. Otherwise the axis is titled with it. */
  xName: "day" | "week" | "month" | (string & {});
  /** Spaces the x values as numbers, so that a mark can fall between two. */
  ticks?: number[];
  unit: keyof typeof FORMATS;
  series: Series[];
  marks?: { x: string | number; label: string }[];
  height?: number;
}

const TICK = { fill: "var(--color-muted)", fontSize: 12 };

/** Floats only draw the picture. The figures in a tooltip come from the rows' exact text. */
function drawnValue(row: Record<string, unknown>, { field }: Series) {
  const drawn = (name: string) => (row[name] === null ? null : Number(row[name]));
  return typeof field === "string" ? drawn(field) : field.map(drawn);
}

export function Chart({ label, rows, x, xName, ticks, unit, series, marks = [], height = 260 }: Props) {
  const isTime = ["day", "week", "month"].includes(xName);
  const tickOf = (value: string | number) =>
    isTime
      ? xName === "month"
        ? String(value).slice(0, 7)
        : dayName(String(value))
      : typeof value === "number"
        ? count(value)
        : value;
  const headingOf = (value: string | number) =>
    isTime
      ? `${xName === "day" ? "" : `The ${xName} from `}${dayName(String(value), true)}`
      : `${xName}: ${tickOf(value)}`;
  const textOf = (row: Record<string, never>, { field }: Series) =>
    typeof field === "string"
      ? FORMATS[unit].value(row[field])
      : dollarRange(String(row[field[0]]), String(row[field[1]]));
  return (
    <figure aria-label={label} className="flex flex-col gap-2">
      {series.length > 1 && (
        <div className="flex flex-wrap gap-x-4 text-[13px] text-muted">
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
        style={{ width: "100%", height }}
        margin={{ top: 8 + 14 * Math.min(marks.length, 2), right: 16, bottom: 0, left: 0 }}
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
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: "var(--color-other)" }}
          content={({ payload }) => {
            const row = payload?.[0]?.payload;
            return (
              row && (
                <div className="card flex flex-col gap-1 p-2.5 text-[13px] shadow-lg">
                  <span className="font-medium">{headingOf(row[x])}</span>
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
                dot={rows.length < 16 && { r: 2.5, fill: colour }}
              />
            );
          return (
            <Bar
              key={one.name}
              {...shared}
              fill={colour}
              stackId={one.shape === "stack" ? "all" : undefined}
              maxBarSize={44}
            />
          );
        })}
        <ReferenceLine y={0} ifOverflow="extendDomain" stroke="var(--color-other)" />
        {marks.map((mark, index) => (
          <ReferenceLine
            key={mark.x}
            x={mark.x}
            stroke="var(--color-ink)"
            strokeDasharray="3 3"
            label={{
              value: mark.label,
              position: "top",
              offset: index % 2 ? 19 : 5,
              fill: "var(--color-ink)",
              fontSize: 12,
            }}
          />
        ))}
      </ComposedChart>
      {!isTime && <figcaption className="-mt-2 text-center text-xs text-muted">{xName}</figcaption>}
    </figure>
  );
}
