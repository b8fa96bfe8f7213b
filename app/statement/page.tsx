import { Download } from "lucide-react";
import { ActionButton } from "@/components/forms/action-button";
import { Gaps } from "@/components/overview/gaps";
import { definePage } from "@/components/shell/page";
import type { View } from "@/components/shell/view";
import { BillForms, Differences } from "@/components/statement/bill";
import { amountName, Charges } from "@/components/statement/charges";
import { PrintButton } from "@/components/statement/print-button";
import { Card } from "@/components/ui/card";
import { Empty } from "@/components/ui/empty";
import { Link } from "@/components/ui/link";
import { Pills } from "@/components/ui/pills";
import { Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { dollars, filterName, monthName, periodName, withoutSign } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { changeSentence, PAYER_NAMES, statementNotes, statementTotal } from "@/lib/reports/statement-notes";

export const metadata = { title: "Statement" };

const MONTHS_OFFERED = 12;

type Props = { view: View; statement: Answer<"statement"> };

const isShownIn =
  ({ from, to }: Props["statement"]) =>
  (month: { from: string; to: string }) =>
    month.from === from && month.to === to;

function Summary({ view, statement, period }: Props & { period: string }) {
  const { from, to, tz, invoice_usd, amount_usd, total } = statement;
  const amount = statementTotal(statement);
  const teamless = statement.charges.filter(({ line }) => line === "unassigned" || line === "difference");
  const unassigned = statement.lines.find(({ team, exact_usd }) => team === null && exact_usd !== "0");
  const rest = teamless.find(({ line }) => line === "difference")?.charged_usd;
  const whole = invoice_usd
    ? `Anthropic charged ${dollars(invoice_usd)}, and the logs show ${dollars(amount_usd)}`
    : amount === null
      ? "none of the spend is priced"
      : statement.unlogged.length > 0
        ? `${dollars(amount)} is charged, and the logs show ${dollars(amount_usd)}`
        : `${amountName(amount, total.cost_usd)} is logged`;
  return (
    <Verdict>
      {period}: {whole}.{" "}
      {unassigned &&
        (unassigned.amount_usd === null
          ? "Some unpriced spend has no team. "
          : `${amountName(unassigned.amount_usd, unassigned.exact_usd)} of that has no team. `)}
      {rest &&
        `${dollars(withoutSign(rest))} was ${rest.startsWith("-") ? "logged and not billed" : "billed and not logged"}, outside the teams' workspaces. `}
      {teamless.length === 0 &&
        !view.isLimited &&
        (invoice_usd ? "All that logs can explain has a team." : "All of it has a team.")}
      {teamless.length > 0 && view.canChange && !statement.closed_at && (
        <Link href={view.href("/settings/teams", { from, to, tz })} className="link print:hidden">
          Assign it
        </Link>
      )}
    </Verdict>
  );
}

function Closing({ view, statement }: Props) {
  const { from, tz, filter, is_open, closed_at, months } = statement;
  if (!view.canChange || is_open || filter.length > 0 || !months.some(isShownIn(statement))) return null;
  const month = from?.slice(0, 7);
  return closed_at ? (
    <ActionButton
      key="reopen"
      method="DELETE"
      route="/months"
      options={{ month }}
      className="button"
      confirm="Reopen this month? Its statement will follow today's logs, prices and rules."
    >
      Reopen the month
    </ActionButton>
  ) : (
    <ActionButton key="close" method="PUT" route="/months" options={{ month, tz }} className="button">
      Close the month
    </ActionButton>
  );
}

function Figures({ view, statement, period }: Props & { period: string }) {
  const { from, to, tz, filter, apart, closed_at } = statement;
  return (
    <>
      <Summary view={view} statement={statement} period={period} />
      {closed_at && <p className="rounded-lg bg-well px-4 py-2">{changeSentence(statement)}</p>}
      <Card
        id="statement"
        title="Spend by team"
        about={[
          periodName(from, to),
          tz,
          ...[...(view.visitor?.only ?? []), ...filter].map(filterName),
          view.isSample && "synthetic data",
        ]
          .filter(Boolean)
          .join(" · ")}
      >
        <Charges view={view} statement={statement} />
      </Card>
      {apart.length > 0 && (
        <Card
          title="Not charged here"
          about="What this usage would have cost by the token."
          csv={view.csv("/statement", "apart", { from, to })}
        >
          <Table
            label="Not charged here"
            rows={apart}
            columns={[
              { head: "Team", text: ({ team }) => team ?? "Unassigned" },
              { head: "Paid through", text: ({ paid_by }) => PAYER_NAMES[paid_by] },
              { head: "Logged", figure: ({ cost_usd }) => dollars(cost_usd) },
            ]}
          />
        </Card>
      )}
      <Card title="Behind these figures">
        <ul className="flex list-disc flex-col gap-1 pl-5">
          {[...statementNotes(statement), "Each amount is rounded by less than a cent, so that the lines add up."].map(
            (note) => (
              <li key={note}>{note}</li>
            ),
          )}
        </ul>
      </Card>
    </>
  );
}

const PAGE = {
  path: "/statement",
  isScoped: true,
  showsGaps: true,
  worksWithoutData: true,
  withoutPeriod: () => "Monthly",
} as const;

export default definePage(PAGE, async (view) => {
  const statement = await view.ask("statement");
  const { from, to, months, total, charges, apart, billed_days } = statement;
  const period = from && months.some(isShownIn(statement)) ? monthName(from) : periodName(from, to);
  const bill = billed_days === null ? undefined : await view.ask("bill", { from, to });
  const isEmpty = total.responses + charges.length + apart.length === 0 && !statement.closed_at;
  return (
    <>
      <div className="flex flex-wrap items-center gap-2 print:hidden">
        <div className="mr-auto max-sm:w-full">
          <Pills
            label="Month"
            choices={months.slice(-MONTHS_OFFERED).map((month) => ({
              name: monthName(month.from, "short"),
              href: view.href("/statement", month),
              isCurrent: isShownIn(statement)(month),
            }))}
          />
        </div>
        {!isEmpty && (
          <>
            <Closing view={view} statement={statement} />
            <a href={view.csv("/statement", "charges", { from, to })} download className="button">
              <Download aria-hidden className="size-4" />
              CSV
            </a>
            <PrintButton />
          </>
        )}
      </div>
      {isEmpty ? (
        <>
          <Gaps view={view} total={total} />
          <Empty title={`No spend: ${period}`}>
            <p>Choose another month, or take away a filter. Undated logs are in no statement.</p>
          </Empty>
        </>
      ) : (
        <Figures view={view} statement={statement} period={period} />
      )}
      {bill && bill.total.days > 0 && <Differences view={view} bill={bill} />}
      {bill && view.canChange && <BillForms bill={bill} />}
    </>
  );
});
