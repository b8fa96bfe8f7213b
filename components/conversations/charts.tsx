import { Chart } from "@/components/charts/chart";
import type { View } from "@/components/shell/view";
import { Card, Columns } from "@/components/ui/card";
import { ORIGINS } from "@/lib/analysis/origin-names";
import type { PromptOrigin } from "@/lib/analysis/replay";
import { PROMPT_ORIGINS } from "@/lib/analysis/replay";
import type { Answer } from "@/lib/reports";
import { parseUsd, usd } from "@/lib/usage/pricing/money";
import { linkToStep, type Step } from "./timeline";

const MOST_BARS = 120;

type Numbered = Step & { step: number };

/** One step for each run of steps, so that a long conversation fits. */
function thinned<Item>(steps: Item[], pick: (run: Item[]) => Item): Item[] {
  const stride = Math.ceil(steps.length / MOST_BARS);
  return Array.from({ length: Math.ceil(steps.length / stride) || 0 }, (_, index) =>
    pick(steps.slice(index * stride, (index + 1) * stride)),
  );
}

function runningTotals(steps: Numbered[]) {
  let advisor = 0n;
  const totals = steps.map(({ step, role, cost_usd, cumulative_usd }) => {
    if (role === "advisor") advisor += parseUsd(cost_usd ?? "0");
    return { step, advisor_usd: usd(advisor), rest_usd: usd(parseUsd(cumulative_usd) - advisor) };
  });
  return thinned(totals, (run) => run.at(-1) as (typeof totals)[number]);
}

const COLOURS: Record<PromptOrigin, string> = {
  start: "other",
  summary: "second",
  user: "third",
  own_output: "executor",
  advice: "advisor",
  tool: "first",
};

export function ConversationCharts({ view, conversation }: { view: View; conversation: Answer<"conversation"> }) {
  const steps = conversation.timeline.map((step, index) => ({ ...step, step: index + 1 }));
  if (steps.length <= 3) return null;
  const linked = (rows: { step: number }[]) =>
    rows.map((row) => ({ ...row, href: linkToStep(view, conversation.conversation, row.step) }));
  const growth = thinned(conversation.prompts, (run) => run.at(-1) as (typeof run)[number]);
  const origins = PROMPT_ORIGINS.filter((origin) => growth.some((row) => row[origin] > 0));
  // A miss is marked on the bar that stands for its step.
  const misses = steps.filter(({ miss_cause, thread }) => miss_cause && !thread);
  const marks = misses
    .flatMap(({ step }) => growth.find((row) => row.step >= step) ?? [])
    .map((row) => ({ x: row.step, label: "Cache miss" }));
  const shared = { x: "step", xName: "Step", height: 200 };
  return (
    <Columns>
      {growth.length > 1 && (
        <Card title={conversation.subagents > 0 ? "The main thread's prompt, in tokens" : "The prompt, in tokens"}>
          <Chart
            {...shared}
            label="Prompt tokens by step and origin"
            rows={linked(growth)}
            marks={marks}
            unit="count"
            series={origins.map((origin) => ({
              field: origin,
              name: ORIGINS[origin].name,
              colour: COLOURS[origin],
              shape: "stack",
            }))}
          />
        </Card>
      )}
      {conversation.cost_usd !== null && (
        <Card title="Cost so far">
          <Chart
            {...shared}
            label="Cumulative cost by step"
            rows={linked(runningTotals(steps))}
            unit="dollars"
            series={[
              {
                field: "rest_usd",
                name: Number(conversation.advisor_usd) ? "Executor and other" : "Cost",
                colour: "executor",
                shape: "stack",
              },
              ...(Number(conversation.advisor_usd)
                ? [{ field: "advisor_usd", name: "Advisor", colour: "advisor", shape: "stack" } as const]
                : []),
            ]}
          />
        </Card>
      )}
    </Columns>
  );
}
