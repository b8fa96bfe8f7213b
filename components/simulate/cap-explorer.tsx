"use client";

import { Chart } from "@/components/charts/chart";
import { useParams } from "@/components/shell/use-params";
import { Card, Columns } from "@/components/ui/card";
import { Slider } from "@/components/ui/field";
import { Facts, Verdict } from "@/components/ui/prose";
import { CAP_CURVE } from "@/lib/analysis/simulate/cap";
import { count, dollarRange, dollars, percent } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { ReplayScope } from "./replay-scope";
import { ToolCode } from "./tool-code";

const TICKS = [2048, 4096, 6144, 8192];

/** The answer holds the whole curve, so the slider needs no request. */
export function CapExplorer({ result, csv }: { result: Answer<"cap">; csv: { curve: string; histogram: string } }) {
  const { params, setParams } = useParams("replace");
  const { curve, histogram, logged_usd } = result;
  const point = curve.find(({ max_tokens }) => String(max_tokens) === params.max_tokens) ?? result;
  const cap = point.max_tokens;
  const tooLong = point.calls_over_cap + point.calls_cut_off;
  const marks = [{ x: cap, label: count(cap) }];
  return (
    <>
      <Verdict>{point.verdict}</Verdict>
      <ReplayScope of={result} />
      <Card title="The cap on each call's thinking and text">
        <div className="grid gap-x-8 gap-y-3 md:grid-cols-[3fr_2fr]">
          <div className="flex min-w-0 flex-col gap-3">
            <Slider
              label="max_tokens"
              shown={`${count(cap)} tokens`}
              min={CAP_CURVE.from}
              max={CAP_CURVE.to}
              step={CAP_CURVE.step}
              value={cap}
              onValue={(max_tokens) => setParams({ max_tokens }, { shallow: true })}
            />
            <Facts
              facts={{
                "Advisor cost now": dollars(logged_usd),
                "Under this cap": dollarRange(point.cost_low_usd, point.cost_high_usd),
                "Calls too long for it": point.calls_of_unknown_length
                  ? `${count(tooLong)} to ${count(tooLong + point.calls_of_unknown_length)}`
                  : count(tooLong),
                "Cost that no cap cuts": percent(result.input_share),
              }}
            />
          </div>
          <ToolCode tool={{ ...result.tool, max_tokens: cap }} workload={result.tool_workload} />
        </div>
      </Card>
      <Columns>
        <Card title="The advisor's cost by cap" csv={csv.curve}>
          <Chart
            label="The advisor's cost by cap"
            rows={curve.map((row) => ({ ...row, logged_usd }))}
            x="max_tokens"
            xName="max_tokens"
            ticks={TICKS}
            unit="dollars"
            marks={marks}
            series={[
              { field: ["cost_low_usd", "cost_high_usd"], name: "Estimated range", colour: "advisor", shape: "range" },
              { field: "logged_usd", name: "Cost now", colour: "other", shape: "line" },
            ]}
          />
        </Card>
        <Card title="How long the advice was" csv={csv.histogram}>
          <Chart
            label="Calls by output tokens"
            rows={histogram.map((bar) => ({
              ...bar,
              within: bar.from_tokens < cap ? bar.calls : 0,
              over: bar.from_tokens < cap ? 0 : bar.calls,
            }))}
            x="from_tokens"
            ticks={[0, ...TICKS]}
            xName="Tokens of thinking and text"
            unit="count"
            marks={marks}
            series={[
              { field: "within", name: "Under the cap", colour: "advisor", shape: "stack" },
              { field: "over", name: "At or over it", colour: "second", shape: "stack" },
            ]}
          />
        </Card>
      </Columns>
    </>
  );
}
