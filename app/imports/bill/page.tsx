import { Chart } from "@/components/charts/chart";
import { ActionButton } from "@/components/forms/action-button";
import { ActionForm } from "@/components/forms/action-form";
import { BillFetch } from "@/components/settings/bill-fetch";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { ScopeBar } from "@/components/shell/scope-bar";
import { Badge } from "@/components/ui/badge";
import { Card, Columns } from "@/components/ui/card";
import { Field, SelectField } from "@/components/ui/field";
import { Link } from "@/components/ui/link";
import { Notes, Verdict } from "@/components/ui/prose";
import { type Column, Table } from "@/components/ui/table";
import { counted, dayName, dollars, modelName, percent, periodName } from "@/lib/format";
import type { Answer } from "@/lib/reports";

export const metadata = { title: "Check the bill" };

const MOST_ROWS = 200;

const FIGURES: Column<Answer<"bill">["by_model"][number]>[] = [
  { head: "Model", text: (row) => (row.model ? modelName(row.model) : "Searches and other charges") },
  { head: "Billed", figure: (row) => dollars(row.billed_usd) },
  { head: "Logged", figure: (row) => dollars(row.logged_usd) },
  { head: "Difference", figure: (row) => dollars(row.difference_usd) },
  { head: "Covered", figure: (row) => percent(row.coverage) },
  { head: "Likely reasons", prose: (row) => <span className="text-muted">{row.reasons.join("; ")}</span> },
];

export default definePage({ path: "/imports/bill" }, async (view) => {
  const bill = await view.ask("bill");
  const { total, rows } = bill;
  const isDiscounted = total.charged_usd !== null && dollars(total.charged_usd) !== dollars(total.billed_usd);
  const { from, to } = view.params;
  const csv = (table: string) => view.wholeCsv("/bill", table, { from, to });
  return (
    <>
      <div className="flex flex-wrap items-start justify-between gap-3">
        <Verdict>{bill.verdict}</Verdict>
        {(rows.length > 0 || from || to) && <ScopeBar tz="UTC" dated={{ from: bill.from, to: bill.to }} hasNoFilters />}
      </div>
      {bill.gaps.length > 0 && (
        <ul aria-label="Not in these figures" className="flex flex-col gap-1 notice">
          {bill.gaps.map(({ kind, what, why }) => (
            <li key={kind}>
              <Badge tone="warn">{what}:</Badge> {why} <Link href={view.href("/imports#gaps")}>How to fix it</Link>
            </li>
          ))}
        </ul>
      )}
      {rows.length > 0 && (
        <>
          <Card
            title="Billed against logged"
            about={`${counted(total.days, "UTC day")}, ${periodName(bill.from, bill.to)}.${isDiscounted ? ` After discounts the bill is ${dollars(total.charged_usd)}.` : ""}`}
            csv={csv("by_day")}
          >
            <Chart
              label="Billed and logged spend by day"
              rows={bill.by_day}
              x="day"
              xName="day"
              unit="dollars"
              series={[
                { field: "billed_usd", name: "Billed", colour: "other", shape: "bar" },
                { field: "logged_usd", name: "Logged", colour: "first", shape: "bar" },
              ]}
            />
          </Card>
          <Card title="By model" csv={csv("by_model")}>
            <Table label="The bill by model" rows={bill.by_model} columns={FIGURES} />
          </Card>
          <Card
            title="By day and model"
            about={rows.length > MOST_ROWS && `The latest ${MOST_ROWS} rows. The CSV has all.`}
            csv={csv("rows")}
          >
            <Table
              label="The bill by day and model"
              rows={rows.slice(-MOST_ROWS).reverse()}
              columns={[
                {
                  head: "UTC day",
                  text: ({ day }) => (
                    <Link className="quiet-link" href={view.href("/", { from: day, to: day, tz: "UTC", filter: null })}>
                      {dayName(day, true)}
                    </Link>
                  ),
                },
                ...FIGURES,
              ]}
            />
          </Card>
        </>
      )}
      {view.canChange ? (
        <Columns>
          <Card
            title="Add the Console's cost report"
            about="The CSV from the Cost page. It replaces those days of its own workspaces."
            action={
              rows.length > 0 && (
                <ActionButton method="DELETE" route="/bill" confirm="Remove all billed figures? Logged spend stays.">
                  Remove all
                </ActionButton>
              )
            }
          >
            <ActionForm method="POST" route="/bill" submit="Add the report">
              <Field
                label="CSV file"
                type="file"
                name="file"
                required
                className="h-9 w-full min-w-0 text-sm font-normal file:mr-2 file:h-9 file:rounded-lg file:border file:border-line file:px-3 file:font-medium"
              />
              <SelectField
                label="Dates"
                name="date_order"
                choices={[
                  ["", "As the file shows"],
                  ["dmy", "Day first"],
                  ["mdy", "Month first"],
                ]}
              />
            </ActionForm>
          </Card>
          <Card
            title="Or fetch it from Anthropic"
            about="Uses ANTHROPIC_ADMIN_KEY from the server's environment, only when you ask."
          >
            <BillFetch />
          </Card>
        </Columns>
      ) : (
        <ReadOnly view={view} path="/imports/bill" />
      )}
      <Notes
        lines={[
          "Billed figures never add into logged spend. Anthropic's report does not tell the advisor apart, lags by hours and is revised for weeks.",
        ]}
      />
    </>
  );
});
