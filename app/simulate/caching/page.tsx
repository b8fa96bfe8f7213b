import { Chart } from "@/components/charts/chart";
import { definePage } from "@/components/shell/page";
import { CachingChoice } from "@/components/simulate/caching-choice";
import { CACHING_NAMES } from "@/components/simulate/caching-names";
import { calculatorCard } from "@/components/simulate/calculator";
import { FromPlan, startOf } from "@/components/simulate/from-plan";
import { ReplayScope } from "@/components/simulate/replay-scope";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Method, Notes, Verdict } from "@/components/ui/prose";
import { type Column, Table } from "@/components/ui/table";
import type { groupRow } from "@/lib/analysis/simulate/caching";
import { fitNote, leftOutNote } from "@/lib/analysis/simulate/notes";
import { count, counted, dollars, modelName } from "@/lib/format";

export const metadata = { title: "Advisor caching" };

const COSTS: Column<ReturnType<typeof groupRow>>[] = [
  { head: "Calls", figure: (row) => count(row.calls) },
  { head: "Cost now", figure: (row) => dollars(row.logged_usd) },
  { head: CACHING_NAMES.off, figure: (row) => dollars(row.off_usd) },
  { head: CACHING_NAMES["5m"], figure: (row) => dollars(row.ttl_5m_usd) },
  { head: CACHING_NAMES["1h"], figure: (row) => dollars(row.ttl_1h_usd) },
  {
    head: "Cheapest",
    figure: (row) => (row.conclusive ? <b className="font-semibold">{CACHING_NAMES[row.best]}</b> : "Cannot tell"),
  },
];

export default definePage({ path: "/simulate/caching", isScoped: true, worksWithoutData: true }, async (view) => {
  const result = await view.ask("caching", startOf(view));
  const calculator = await calculatorCard(view);
  const { break_even, model_error: error, assumed_gaps } = result;
  if (result.calls === 0) {
    return (
      <>
        <Verdict>{result.verdict} The calculator works without any.</Verdict>
        {calculator}
        <Notes lines={[leftOutNote(result.left_out)]} />
      </>
    );
  }
  const narrowed = (filters: string[], name: string) => (
    <Link className="quiet-link" href={view.narrowed("/simulate/caching", filters)}>
      {name}
    </Link>
  );
  const ownBreakEven = break_even
    ? `In your traffic, caching pays from ${counted(break_even.calls, "call")} a conversation, with the ${break_even.ttl} TTL.`
    : "In your traffic, caching does not pay at any number of calls seen.";
  return (
    <>
      <FromPlan view={view} path="/simulate/caching" of={result.recommendation} />
      <Verdict>{result.verdict}</Verdict>
      <ReplayScope of={result} />
      <CachingChoice result={result} />
      {result.conclusive && (
        <Card
          title="What caching saves, by the number of calls"
          about={`${ownBreakEven} Anthropic says about ${result.published_break_even_calls}.`}
          csv={view.csv("/simulations/caching", "by_chain_length", startOf(view))}
        >
          <Chart
            label="Saving by number of calls"
            rows={result.by_chain_length.map((row) => ({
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
        </Card>
      )}
      {(result.by_model.length > 1 || result.by_team.length > 1) && (
        <Card title="By advisor model" csv={view.csv("/simulations/caching", "by_model", startOf(view))}>
          <Table
            label="Caching by advisor model"
            rows={result.by_model}
            columns={[
              {
                head: "Advisor",
                text: (row) => narrowed([`advisor_model=${row.advisor_model}`], modelName(row.advisor_model)),
              },
              ...COSTS,
            ]}
          />
        </Card>
      )}
      {result.by_team.length > 1 && (
        <Card title="By team or project" csv={view.csv("/simulations/caching", "by_team", startOf(view))}>
          <Table
            label="Caching by team or project"
            rows={result.by_team}
            columns={[{ head: "Team or project", text: (row) => narrowed(row.filter, row.team) }, ...COSTS]}
          />
        </Card>
      )}
      <Notes lines={[error && fitNote(error), leftOutNote(result.left_out)]} />
      {calculator}
      <Method
        lines={[
          ...result.assumptions,
          assumed_gaps > 0 && `The logs do not show the time before ${counted(assumed_gaps, "call")}.`,
          "A subagent's calls count as a conversation of their own, since they share no prompt with the rest.",
        ]}
      />
    </>
  );
});
