import { TimeChart } from "@/components/charts/time-chart";
import type { View } from "@/components/shell/view";
import { Card, Columns } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { type Column, Table, Under } from "@/components/ui/table";
import { count, dollars, modelName, percent, sentenceCase } from "@/lib/format";
import type { Answer } from "@/lib/reports";

type Outcomes = Answer<"outcomes">;

export function Rates({ view, outcomes }: { view: View; outcomes: Outcomes }) {
  const { total, series, grain, by_team, by_model, by_cap, errors } = outcomes;
  const rates: (Column<Omit<Outcomes["by_cap"][number], "max_tokens">> | false)[] = [
    { head: "Calls", figure: (row) => count(row.calls) },
    {
      head: "Truncated",
      figure: (row) => (
        <>
          {count(row.truncated_calls)}{" "}
          <span className="inline-block min-w-9 text-xs text-muted">{percent(row.truncation_rate)}</span>
        </>
      ),
    },
    { head: "Those cost", figure: (row) => dollars(row.truncated_usd) },
    { head: "Failed", figure: (row) => percent(row.failure_rate) },
    total.unknown_calls > 0 && { head: "Unknown", figure: (row) => count(row.unknown_calls) },
  ];
  return (
    <>
      {series.length > 1 && total.truncated_calls + total.failed_calls > 0 && (
        <Card title={`Truncation and failure rates by ${grain}`} csv={view.csv("/outcomes", "series")}>
          <TimeChart
            view={view}
            label="Truncation and failure rates over time"
            grain={grain}
            steps={series}
            linkTo={(days) => view.href("/advice", days)}
            unit="percent"
            series={[
              { field: "truncation_rate", name: "Truncated", colour: "warn", shape: "line" },
              { field: "failure_rate", name: "Failed (dashed)", colour: "bad", shape: "line", isDashed: true },
            ]}
          />
        </Card>
      )}
      {by_team.some(({ filter }) => !filter.at(-1)?.startsWith("source=")) && (
        <Card title="By team or project" csv={view.csv("/outcomes", "by_team")}>
          <Table
            label="Rates by team or project"
            rows={by_team}
            columns={[
              {
                head: "Team or project",
                name: (row) => (
                  <Link className="quiet-link" href={view.narrowed("/advice", row.filter)}>
                    {row.team}
                  </Link>
                ),
              },
              ...rates,
            ]}
          />
        </Card>
      )}
      <Columns>
        <Card title="By advisor model" csv={view.csv("/outcomes", "by_model")}>
          <Table
            label="Rates by advisor model"
            rows={by_model}
            columns={[
              {
                head: "Advisor",
                text: (row) => (
                  <Link
                    className="quiet-link"
                    href={view.narrowed("/advice#calls", [`advisor_model=${row.advisor_model ?? ""}`])}
                  >
                    {modelName(row.advisor_model)}
                  </Link>
                ),
              },
              ...rates,
            ]}
          />
        </Card>
        <Card
          title="By cap"
          csv={view.csv("/outcomes", "by_cap")}
          action={<Link href={view.href("/simulate#cap")}>Try another cap</Link>}
        >
          <Table
            label="Rates by cap"
            rows={by_cap}
            columns={[
              {
                head: "Cap",
                text: ({ max_tokens: cap }) =>
                  typeof cap === "string" ? (
                    sentenceCase(cap)
                  ) : (
                    <Link
                      className="quiet-link"
                      href={view.href("/advice#calls", { cap: String(cap), outcome: view.params.outcome })}
                    >
                      {count(cap)}
                    </Link>
                  ),
              },
              ...rates,
            ]}
          />
        </Card>
      </Columns>
      {errors.length > 0 && (
        <Card
          title="Failures"
          about="The request itself succeeds, and the executor goes on without advice."
          csv={view.csv("/outcomes", "errors")}
        >
          <Table
            label="Failures by error code"
            rows={errors}
            columns={[
              {
                head: "Error, and what to do",
                prose: ({ error_code, what_to_do }) => (
                  <>
                    <Link className="quiet-link wrap-anywhere" href={view.href("/advice#calls", { error_code })}>
                      {error_code}
                    </Link>
                    <Under>{what_to_do}</Under>
                  </>
                ),
              },
              { head: "Calls", figure: (row) => count(row.calls) },
            ]}
          />
        </Card>
      )}
    </>
  );
}
