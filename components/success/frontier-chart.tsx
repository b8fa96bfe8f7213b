"use client";

import { useRouter } from "next/navigation";
import { CartesianGrid, ErrorBar, Scatter, ScatterChart, Tooltip, XAxis, YAxis } from "recharts";
import { dollarTick, TICK } from "@/components/charts/axes";
import { Swatch } from "@/components/ui/badge";
import { rateRange } from "@/lib/analysis/success/wording";
import { groupBy } from "@/lib/collections";
import { dollars, percent } from "@/lib/format";
import type { ShownArm } from "./arms";

const LABEL = "Success against cost";
const KINDS = [
  { colour: "advisor", name: "Consulted an advisor", consulted: true },
  { colour: "executor", name: "Never consulted", consulted: false },
];

/** Floats only draw the picture. The figures in a tooltip come from the arm's exact text. */
const pointOf = (arm: ShownArm) => ({
  arm,
  cost: Number(arm.cost_per_task_usd),
  rate: arm.success_rate,
  margins: [arm.success_rate - arm.success_low, arm.success_high - arm.success_rate],
});

function Mark({ cx, cy, payload }: { cx?: number; cy?: number; payload?: ReturnType<typeof pointOf> }) {
  const colour = `var(--color-${payload?.arm.consult_rate ? "advisor" : "executor"})`;
  return (
    <g className="cursor-pointer">
      <circle cx={cx} cy={cy} r={10} fill="var(--color-card)" stroke={colour} strokeWidth={3} />
      <text x={cx} y={cy} dy={4} textAnchor="middle" fontSize={11} fontWeight={600} fill="var(--color-ink)">
        {payload?.arm.number}
      </text>
    </g>
  );
}

export function FrontierChart({ arms }: { arms: ShownArm[] }) {
  const router = useRouter();
  const floor = Math.floor(Math.min(...arms.map((arm) => arm.success_low)) * 5 - 0.1);
  const ticks = [0, 1, 2, 3, 4, 5].filter((fifth) => fifth >= floor).map((fifth) => fifth / 5);
  const frontiers = [
    ...groupBy(
      arms.filter((arm) => arm.on_frontier),
      (arm) => arm.group,
    ),
  ].filter(([, best]) => best.length > 1);
  const kinds = KINDS.map((kind) => ({
    ...kind,
    points: arms.filter((arm) => arm.consult_rate > 0 === kind.consulted).map(pointOf),
  })).filter(({ points }) => points.length > 0);
  return (
    <figure aria-label={LABEL} className="flex flex-col gap-2">
      <div className="flex flex-wrap gap-x-4 text-[13px] text-muted">
        {kinds.map(({ colour, name }) => (
          <Swatch key={name} colour={colour}>
            {name}
          </Swatch>
        ))}
        {frontiers.length > 0 && (
          <span>
            <span aria-hidden className="mr-1.5 inline-block w-4 border-t-2 border-dashed border-other align-middle" />
            {arms.some((arm) => arm.group !== arms[0]?.group) ? "A team's own frontier" : "Frontier"}
          </span>
        )}
      </div>
      <ScatterChart responsive title={LABEL} style={{ width: "100%", height: 300 }} margin={{ top: 14, right: 20 }}>
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        <XAxis
          type="number"
          dataKey="cost"
          tickFormatter={dollarTick}
          tick={TICK}
          tickLine={false}
          stroke="var(--color-line)"
        />
        <YAxis
          type="number"
          dataKey="rate"
          domain={[ticks[0] ?? 0, 1]}
          ticks={ticks}
          tickFormatter={percent}
          tick={TICK}
          tickLine={false}
          axisLine={false}
          width={44}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={false}
          content={({ payload }) => {
            const arm: ShownArm | undefined = payload?.[0]?.payload.arm;
            return (
              arm && (
                <div className="card flex max-w-64 flex-col gap-1 p-2.5 text-[13px] shadow-lg wrap-anywhere">
                  <span className="font-medium">{arm.name}</span>
                  {percent(arm.success_rate)} ({rateRange([arm.success_low, arm.success_high])}) at{" "}
                  {dollars(arm.cost_per_task_usd)} a task
                </div>
              )
            );
          }}
        />
        {frontiers.map(([group, best]) => (
          <Scatter
            key={group}
            data={best.map(pointOf)}
            line={{ stroke: "var(--color-other)", strokeWidth: 2, strokeDasharray: "5 4" }}
            shape={<g />}
            isAnimationActive={false}
          />
        ))}
        {kinds.map(({ colour, name, points }) => (
          <Scatter
            key={name}
            data={points}
            shape={Mark}
            isAnimationActive={false}
            onClick={({ payload }) => router.push(payload.arm.href)}
          >
            <ErrorBar
              dataKey="margins"
              direction="y"
              width={5}
              strokeWidth={2}
              stroke={`var(--color-${colour})`}
              isAnimationActive={false}
              zIndex={300}
            />
          </Scatter>
        ))}
      </ScatterChart>
      <figcaption className="-mt-2 text-center text-xs text-muted">Cost per task</figcaption>
    </figure>
  );
}
