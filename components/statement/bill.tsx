import { ActionButton } from "@/components/forms/action-button";
import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import type { View } from "@/components/shell/view";
import { Card, Columns } from "@/components/ui/card";
import { CsvField, SelectField } from "@/components/ui/field";
import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import { counted, dayName, dollars, filterName, modelName, sentences } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { BillFetch } from "./bill-fetch";

type Bill = Answer<"bill">;

const MOST_ROWS = 15;

/** The days and models on which the logs and the bill differ, the largest first. */
export function Differences({ view, bill: { rows, verdict, from, to } }: { view: View; bill: Bill }) {
  const sizeOf = (row: (typeof rows)[number]) => Math.abs(Number(row.difference_usd ?? row.billed_usd));
  const differing = rows.filter(({ reasons }) => reasons.length > 0).sort((a, b) => sizeOf(b) - sizeOf(a));
  const matching = rows.length - differing.length;
  return (
    <Card
      id="bill"
      title="Where the logs and the bill differ"
      about={sentences(
        verdict,
        differing.length > 0 &&
          matching > 0 &&
          `${counted(matching, "row that matches is", "rows that match are")} hidden.`,
        differing.length > MOST_ROWS && `These are the largest ${MOST_ROWS} of ${differing.length}.`,
      )}
      csv={view.wholeCsv("/bill", "rows", { from, to })}
    >
      {differing.length > 0 && (
        <Table
          label="The bill by day and model"
          rows={differing.slice(0, MOST_ROWS)}
          columns={[
            {
              head: "UTC day",
              text: ({ day }) => (
                <Link className="quiet-link" href={view.href("/", { from: day, to: day, tz: "UTC" })}>
                  {dayName(day, true)}
                </Link>
              ),
            },
            { head: "Model", text: (row) => (row.model ? modelName(row.model) : "Searches and other charges") },
            { head: "Billed", figure: (row) => dollars(row.billed_usd) },
            { head: "Logged", figure: (row) => dollars(row.logged_usd) },
            { head: "Difference", figure: (row) => dollars(row.difference_usd) },
            { head: "Likely reasons", prose: (row) => <span className="text-muted">{row.reasons.join("; ")}</span> },
          ]}
        />
      )}
    </Card>
  );
}

export function BillForms({ bill }: { bill: Bill }) {
  return (
    <div className="flex flex-col gap-5 print:hidden">
      <Columns>
        <Card
          title="Add the Console's cost report"
          about="The CSV from the Cost page. It replaces earlier reports for the same days and workspaces."
          action={
            bill.total.days > 0 && (
              <ActionButton method="DELETE" route="/bill" confirm="Remove all billed figures? Logged spend stays.">
                Remove all
              </ActionButton>
            )
          }
        >
          <ActionForm method="POST" route="/bill" submit="Add the report">
            <CsvField />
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
      <Card
        title="Claude Code on a subscription"
        about="It is not billed by the token. Mark it, and statements keep it apart."
      >
        {bill.subscriptions.map((filter) => (
          <p key={filter} className="wrap-anywhere">
            {filter === "source=claude_code" ? "Everyone's" : filterName(filter)}{" "}
            <ActionButton method="DELETE" route="/subscriptions" options={{ filter }}>
              Remove
            </ActionButton>
          </p>
        ))}
        <ActionForm method="PUT" route="/subscriptions" submit="Mark it">
          <FormField label="Whose (leave it empty for everyone's)" name="filter" placeholder="team=search" />
        </ActionForm>
      </Card>
    </div>
  );
}
