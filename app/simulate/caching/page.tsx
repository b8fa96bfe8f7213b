import { Chart } from "@/components/charts/chart";
import { definePage } from "@/components/shell/page";
import { CachingChoice } from "@/components/simulate/caching-choice";
import { CACHING_NAMES } from "@/components/simulate/caching-names";
import { calculatorCard } from "@/components/simulate/calculator";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Notes, Verdict } from "@/components/ui/prose";
import { type Column, Table } from "@/components/ui/table";
import type { costRow } from "@/lib/analysis/simulate/caching";
import { leftOutNote } from "@/lib/analysis/simulate/notes";
import { count, counted, dollars, modelName, percent } from "@/lib/format";

export const metadata = { title: "Caching" };

const COSTS: Column<ReturnType<typeof costRow>>[] = [
  { head: "Calls", figure: (row) => count(row.calls) },
  { head: "As logged", figure: (row) => dollars(row.logged_usd) },
  { head: CACHING_NAMES.off, figure: (row) => dollars(row.off_usd) },
  { head: CACHING_NAMES["5m"], figure: (row) => dollars(row.ttl_5m_usd) },
  { head: CACHING_NAMES["1h"], figure: (row) => dollars(row.ttl_1h_usd) },
  { head: "Cheapest", figure: (row) => <b className="font-semibold">{CACHING_NAMES[row.best]}</b> },
];

export default definePage(
  { path: "/simulate/caching", title: "Simulate", isScoped: true, worksWithoutData: true },
  async (view) => {
    const result = await view.ask("caching");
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
      ? `Your traffic breaks even at ${counted(break_even.calls, "call")} a thread, with the ${break_even.ttl} TTL.`
      : "Your traffic shows no break-even.";
    return (
      <>
        <Verdict>{result.verdict}</Verdict>
        <CachingChoice result={result} />
        <Card
          title="Saving against no caching, by the number of calls"
          about={`${ownBreakEven} Anthropic says about ${result.published_break_even_calls}.`}
          csv={view.csv("/simulations/caching", "by_chain_length")}
        >
          <Chart
            label="Saving by number of calls"
            rows={result.by_chain_length.map((row) => ({
              ...row,
              chain_length: `${row.chain_length}${row.and_longer ? "+" : ""}`,
            }))}
            x="chain_length"
            xName="Calls to one advisor in a thread"
            unit="percent"
            series={[
              { field: "saving_5m", name: CACHING_NAMES["5m"], colour: "first", shape: "bar" },
              { field: "saving_1h", name: CACHING_NAMES["1h"], colour: "second", shape: "bar" },
            ]}
          />
        </Card>
        <Card title="By advisor model" csv={view.csv("/simulations/caching", "by_model")}>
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
        {result.by_team.length > 1 && (
          <Card title="By team or project" csv={view.csv("/simulations/caching", "by_team")}>
            <Table
              label="Caching by team or project"
              rows={result.by_team}
              columns={[{ head: "Team or project", text: (row) => narrowed(row.filter, row.team) }, ...COSTS]}
            />
          </Card>
        )}
        <Notes
          lines={[
            error &&
              `A check on the replay: ${counted(error.calls, "call")} really were cached and cost ${dollars(error.logged_usd)}. It gives ${dollars(error.simulated_usd)} for them, an error of ${percent(error.error)}.`,
            assumed_gaps > 0 && `The gap before ${counted(assumed_gaps, "call")} is assumed.`,
            leftOutNote(result.left_out),
            ...result.assumptions,
          ]}
        />
        {calculator}
      </>
    );
  },
);
