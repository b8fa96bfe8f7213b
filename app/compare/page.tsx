import { Chart, type Series } from "@/components/charts/chart";
import { BaselinePicker } from "@/components/compare/baseline-picker";
import { Changes } from "@/components/compare/changes";
import { Parts } from "@/components/compare/parts";
import { definePage } from "@/components/shell/page";
import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Caveats, Notes, Verdict } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import { Table } from "@/components/ui/table";
import { firstDayOf } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { dollars, dollarsInDetail, filterName, periodName, sentenceCase, signedDollars, UNKNOWN } from "@/lib/format";
import type { Answer } from "@/lib/reports";

export const metadata = { title: "Compare" };

const nameOf = (side: Answer<"compare">["current"]) =>
  [periodName(side.from, side.to), ...side.filter.map(filterName)].join(", ");

const OF_PERIODS: Series[] = [
  { field: "before", name: "Baseline", colour: "other", shape: "stack" },
  { field: "after", name: "Compared", colour: "advisor", shape: "stack" },
];
const OF_FILTERS: Series[] = [
  { field: "baseline_advisor_usd", name: "Baseline", colour: "other", shape: "line" },
  { field: "advisor_usd", name: "Compared", colour: "advisor", shape: "line" },
];

const withoutPeriod = ({ params }: View) =>
  params.vs_filter.length || params.vs_from || params.vs_to ? undefined : "The latest days";

export default definePage({ path: "/compare", title: "Compare", isScoped: true, withoutPeriod }, async (view) => {
  const { vs_from, vs_to, vs_filter } = view.params;
  const against = { vs_from, vs_to, vs_filter };
  const comparison = await view.ask("compare", against);
  const { changes } = await view.ask("changes");
  const { baseline, current, teams, grain } = comparison;
  const csv = (table: string) => view.csv("/compare", table, against);
  const isIn = (day: string, { from, to }: typeof current) =>
    (!from || day >= firstDayOf(from, grain)) && (!to || day <= to);
  const series = comparison.series.map((step) => ({
    ...step,
    before: isIn(step.day, baseline) && !isIn(step.day, current) ? step.advisor_usd : null,
    after: isIn(step.day, current) ? step.advisor_usd : null,
  }));
  const marks = [...groupBy(changes, (change) => firstDayOf(change.day, grain))].map(([x, same]) => ({
    x,
    label: same.map((change) => change.team).join(", "),
  }));
  return (
    <>
      <BaselinePicker tz={view.tz} />
      <div>
        <Verdict>{comparison.verdict}</Verdict>
        <p className="mt-1 text-muted wrap-anywhere">
          {nameOf(current)}, against the baseline {nameOf(baseline)}. Days are in {comparison.tz}.
        </p>
      </div>
      <Caveats lines={comparison.caveats} />
      {!comparison.no_comparison && baseline.priced_calls + current.priced_calls > 0 && (
        <>
          <Stats>
            <Stat
              label="Advisor spend"
              value={dollars(current.advisor_usd)}
              href={view.href("/advice", { from: current.from, to: current.to })}
            >
              Baseline {dollars(baseline.advisor_usd)}
            </Stat>
            <Stat
              label="Total spend"
              value={dollars(current.cost_usd)}
              href={view.href("/", { from: current.from, to: current.to })}
            >
              Baseline {dollars(baseline.cost_usd)}
            </Stat>
            <Stat label="Cost per conversation" value={dollars(current.per_conversation_usd)}>
              Baseline {dollars(baseline.per_conversation_usd)}
            </Stat>
            <Stat label="Advisor cost per call" value={dollarsInDetail(current.per_call_usd)}>
              Baseline {dollarsInDetail(baseline.per_call_usd)}
            </Stat>
          </Stats>
          {series.length > 1 && (
            <Card
              title={`Advisor spend by ${grain}`}
              about={marks.length > 0 && "A dashed line marks where a team changed its advisor, caching or cap."}
              csv={csv("series")}
            >
              <Chart
                label={`Advisor spend by ${grain}`}
                rows={series}
                x="day"
                xName={grain}
                unit="dollars"
                height={220}
                marks={marks}
                series={comparison.compares === "filters" ? OF_FILTERS : OF_PERIODS}
              />
            </Card>
          )}
          {teams.length > 1 && comparison.compares === "periods" && (
            <Card title="Whose advisor spend changed, and why" csv={csv("teams")}>
              <Table
                label="The change by team or project"
                rows={teams}
                columns={[
                  {
                    head: "Team or project",
                    text: (row) => (
                      <Link className="quiet-link" href={view.narrowed("/compare", row.filter, against)}>
                        {row.team}
                      </Link>
                    ),
                  },
                  { head: "Change", figure: (row) => <b className="font-semibold">{signedDollars(row.change_usd)}</b> },
                  { head: "Mostly from", text: (row) => (row.main_cause ? sentenceCase(row.main_cause) : UNKNOWN) },
                  { head: "Baseline", figure: (row) => dollars(row.baseline_usd) },
                  { head: "Compared", figure: (row) => dollars(row.current_usd) },
                ]}
              />
            </Card>
          )}
          <Parts comparison={comparison} csv={csv("parts")} />
        </>
      )}
      <Changes view={view} changes={changes} />
      <Notes lines={["Conversations are those that offered or consulted the advisor."]} />
    </>
  );
});
