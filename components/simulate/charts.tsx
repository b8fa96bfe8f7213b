import { Chart } from "@/components/charts/chart";
import { Card, Columns } from "@/components/ui/card";
import { Facts, Notes } from "@/components/ui/prose";
import { fitNote } from "@/lib/analysis/plans";
import { CACHING_SETTINGS, PUBLISHED } from "@/lib/analysis/replay";
import { count, counted, dollars, percent } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { CACHING_NAMES } from "./caching-names";
import { ParamSlider } from "./controls";

type Simulation = Answer<"simulation">;

export function BreakEven({ caching }: { caching: NonNullable<Simulation["caching"]> }) {
  const { break_even, model_error, scenarios, conclusive } = caching;
  const own = break_even
    ? `Here caching pays from ${counted(break_even.calls, "call")} a conversation, with the ${break_even.ttl} TTL.`
    : "Here caching does not pay at any number of calls seen.";
  return (
    <Card id="caching" title="Advisor caching: where it breaks even" about={caching.verdict}>
      {conclusive && (
        <>
          <Facts
            facts={{
              "Advisor's cost as logged": dollars(caching.logged_usd),
              ...Object.fromEntries(
                CACHING_SETTINGS.map((setting) => [CACHING_NAMES[setting], dollars(scenarios[setting].cost_usd)]),
              ),
            }}
          />
          <p>
            {own} Anthropic says about {caching.published_break_even_calls}. Each bar is the share of the advisor's cost
            that caching saves.
          </p>
          <Chart
            label="Saving by number of calls"
            rows={caching.by_chain_length.map((row) => ({
              ...row,
              chain_length: `${row.chain_length}${row.and_longer ? "+" : ""}`,
            }))}
            x="chain_length"
            xName="Advisor calls in a conversation"
            unit="percent"
            series={[
              { field: "saving_5m", name: CACHING_NAMES["5m"], colour: "first", shape: "bar" },
              { field: "saving_1h", name: CACHING_NAMES["1h"], colour: "second", shape: "bar" },
            ]}
          />
        </>
      )}
      <Notes
        lines={[
          model_error && fitNote(model_error),
          caching.assumed_gaps > 0 && `The logs do not show the time before ${counted(caching.assumed_gaps, "call")}.`,
        ]}
      />
    </Card>
  );
}

export function CapCurve({ cap: result }: { cap: NonNullable<Simulation["cap"]> }) {
  const { curve, histogram, logged_usd, max_tokens: cap } = result;
  const marks = [{ x: cap, label: count(cap) }];
  const longest = histogram.at(-1)?.from_tokens ?? cap;
  const ticks = [1, 2, 3, 4].map((quarter) => (longest * quarter) / 4);
  return (
    <Card id="cap" title="The advice cap" about={result.verdict}>
      <ParamSlider
        param="max_tokens"
        label="max_tokens"
        value={cap}
        range={[PUBLISHED.smallestCap, longest, 256]}
        unit=" tokens"
      />
      <Columns>
        <Chart
          label="The advisor's cost by cap"
          rows={curve.map((row) => ({ ...row, logged_usd }))}
          x="max_tokens"
          xName="max_tokens"
          ticks={ticks}
          unit="dollars"
          marks={marks}
          series={[
            {
              field: ["cost_low_usd", "cost_high_usd"],
              name: "The advisor's cost under the cap",
              colour: "advisor",
              shape: "range",
            },
            { field: "logged_usd", name: "Without the change", colour: "other", shape: "line" },
          ]}
        />
        <Chart
          label="Calls by output tokens"
          rows={histogram.map((bar) => ({
            ...bar,
            within: bar.from_tokens < cap ? bar.calls : 0,
            over: bar.from_tokens < cap ? 0 : bar.calls,
          }))}
          x="from_tokens"
          ticks={[0, ...ticks]}
          xName="Tokens of thinking and text"
          unit="count"
          marks={marks}
          series={[
            { field: "within", name: "Calls under the cap", colour: "advisor", shape: "stack" },
            { field: "over", name: "At or over it", colour: "second", shape: "stack" },
          ]}
        />
      </Columns>
      <Notes lines={[`${percent(result.input_share)} of the advisor's cost is its prompts, which no cap cuts.`]} />
    </Card>
  );
}

export function CompactionCurve({ compaction }: { compaction: NonNullable<Simulation["compaction"]> }) {
  const { verdict, curve, logged_usd, at_tokens } = compaction;
  return (
    <Card id="compaction" title="Compacting earlier" about={verdict}>
      <Chart
        label="The whole cost by the size at which threads compact"
        rows={curve.map((row) => ({ ...row, logged_usd }))}
        x="at_tokens"
        xName="Tokens at which a thread compacts"
        ticks={curve.map((row) => row.at_tokens)}
        unit="dollars"
        marks={[{ x: at_tokens, label: count(at_tokens) }]}
        series={[
          { field: ["cost_low_usd", "cost_high_usd"], name: "The whole cost", colour: "executor", shape: "range" },
          { field: "logged_usd", name: "Without the change", colour: "other", shape: "line" },
        ]}
      />
    </Card>
  );
}
