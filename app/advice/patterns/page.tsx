import { PairLink } from "@/components/advice/pairs";
import { Practice, practiceVerdict } from "@/components/advice/practice";
import { Chart } from "@/components/charts/chart";
import { NoAdvisorCalls } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Method, Verdict } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import { type Column, Table } from "@/components/ui/table";
import { count, counted, dollars, duration, percent, sentenceCase } from "@/lib/format";
import type { Answer } from "@/lib/reports";

export const metadata = { title: "How the advisor is used" };

const FIGURES: Column<Answer<"patterns">["total"]>[] = [
  { head: "Calls", figure: (row) => count(row.calls) },
  { head: "Consult rate", figure: (row) => percent(row.consult_rate) },
  { head: "Calls per conversation", figure: (row) => count(row.calls_per_conversation, 1) },
  { head: "Usual turn of first call", figure: (row) => count(row.median_first_call_turn) },
  { head: "Mean tokens of advice", figure: (row) => count(row.mean_output_tokens) },
  { head: "90th percentile", figure: (row) => count(row.p90_output_tokens) },
  { head: "Advisor cost", figure: (row) => dollars(row.advisor_usd) },
  { head: "Whole cost per conversation", figure: (row) => dollars(row.per_conversation_usd) },
];

export default definePage({ path: "/advice/patterns", isScoped: true }, async (view) => {
  const patterns = await view.ask("patterns");
  const { total, published, calls_histogram, by_pair, by_effort } = patterns;
  if (by_pair.length === 0) return <NoAdvisorCalls view={view} path="/advice/patterns" />;
  const range = (ends: readonly number[]) => ends.map((end) => count(end)).join("–");
  return (
    <>
      <Verdict>{practiceVerdict(patterns)}</Verdict>
      <Stats>
        <Stat label="Consult rate" value={percent(total.consult_rate)}>
          {total.offered_conversations
            ? `Offered in ${counted(total.offered_conversations, "conversation")}`
            : "Log the request to see this"}
        </Stat>
        <Stat
          label="Calls per conversation"
          value={count(total.calls_per_conversation, 1)}
          href={view.href("/conversations", { sort: "calls" })}
        >
          Anthropic: {range(published.calls_per_conversation)} per coding task
        </Stat>
        <Stat label="Mean tokens of advice" value={count(total.mean_output_tokens)}>
          Anthropic: typically {range(published.output_tokens)}
        </Stat>
        <Stat label="Median wait for advice" value={duration(total.median_wait_ms)}>
          {total.timed_calls
            ? `95% of ${counted(total.timed_calls, "timed call")} within ${duration(total.p95_wait_ms)}`
            : "These logs do not time their calls"}
        </Stat>
      </Stats>
      <Practice view={view} patterns={patterns} />
      <Card title="Conversations by their number of calls" csv={view.csv("/patterns", "calls_histogram")}>
        <Chart
          label="Conversations by their number of advisor calls"
          rows={calls_histogram.map((bar) => ({ ...bar, calls: `${bar.calls}${bar.and_more ? "+" : ""}` }))}
          x="calls"
          xName="Advisor calls"
          unit="count"
          height={200}
          series={[{ field: "conversations", name: "Conversations", colour: "advisor", shape: "bar" }]}
        />
      </Card>
      <Card title="By pair" csv={view.csv("/patterns", "by_pair")}>
        <Table
          label="Use by pair"
          rows={by_pair}
          columns={[{ head: "Pair", text: (row) => <PairLink view={view} pair={row} /> }, ...FIGURES]}
        />
      </Card>
      {by_effort.length > 0 && (
        <Card
          title="By the executor's effort"
          about="Anthropic found that Sonnet at medium effort with an Opus advisor matches Sonnet at default effort, for less."
          csv={view.csv("/patterns", "by_effort")}
        >
          <Table
            label="Use by effort"
            rows={by_effort}
            columns={[
              {
                head: "Effort",
                text: ({ effort }) => (
                  <Link className="quiet-link" href={view.narrowed("/advice", [`effort=${effort ?? ""}`])}>
                    {effort ? sentenceCase(effort) : "Not logged"}
                  </Link>
                ),
              },
              ...FIGURES,
            ]}
          />
        </Card>
      )}
      <Method
        lines={[
          "The consult rate is the share of conversations offered the advisor that called it. Calls per conversation counts only those that did.",
          "The usual turn is the median, and a turn here is one response of the executor.",
          "A call in the response of the first write counts as before it. The share of the time is that of the median conversation, from its first request to its last.",
          "The whole cost is the executor's and the advisor's, in conversations that were offered the advisor or called it.",
          `Anthropic found that a reminder to consult hurts where the first call otherwise comes at turn ${published.late_first_call_turn} or later.`,
        ]}
      />
    </>
  );
});
