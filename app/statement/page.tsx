import { Download } from "lucide-react";
import { Gaps } from "@/components/overview/gaps";
import { definePage } from "@/components/shell/page";
import type { View } from "@/components/shell/view";
import { PrintButton } from "@/components/teams/print-button";
import { Card } from "@/components/ui/card";
import { Empty } from "@/components/ui/empty";
import { Link } from "@/components/ui/link";
import { Pills } from "@/components/ui/pills";
import { Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { sumOf } from "@/lib/collections";
import { count, counted, dollars, filterName, monthName, periodName } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { statementNotes, statementTotal } from "@/lib/reports/statement-notes";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";

export const metadata = { title: "Statement" };

const MONTHS_OFFERED = 12;

type Statement = Answer<"statement">;
type Line = Statement["lines"][number];
type Part = "executor_usd" | "advisor_usd" | "other_usd";

const lacksOf = (line: Line) =>
  [
    line.unpriced_tokens > 0 && counted(line.unpriced_tokens, "unpriced token"),
    line.unmetered_calls > 0 && counted(line.unmetered_calls, "unmetered call"),
    line.unfinished_responses > 0 && counted(line.unfinished_responses, "unfinished response"),
    line.may_repeat_usd !== "0" && `${dollars(line.may_repeat_usd)} may count twice`,
  ]
    .filter(Boolean)
    .join(", ");

const amountName = (amount: string | null, exact: string | null) =>
  amount === null ? "Unknown" : amount === "0.00" && exact !== "0" ? "<$0.01" : dollars(amount);

function Lines({ view, statement }: { view: View; statement: Statement }) {
  const { lines, from, to, total } = statement;
  const sumOfPart = (part: Part) =>
    total[part] === null ? null : usd(sumMoney(lines, (line) => parseUsd(line[part] ?? "0")));
  const rows = [
    ...lines.map((line) => ({
      ...line,
      name: line.team ?? "Unassigned",
      amount: amountName(line.amount_usd, line.exact_usd),
      lacks: lacksOf(line),
      href: view.narrowed("/", [`team=${line.team ?? ""}`], { from, to }),
    })),
    {
      line: "total",
      name: "Total",
      responses: sumOf(lines, (line) => line.responses),
      executor_usd: sumOfPart("executor_usd"),
      advisor_usd: sumOfPart("advisor_usd"),
      other_usd: sumOfPart("other_usd"),
      amount: amountName(statementTotal(statement), total.cost_usd),
      lacks: "",
      href: view.href("/", { from, to }),
    },
  ];
  return (
    <Table
      label="Spend by team"
      rows={rows}
      rowClass={({ line }) => (line === "total" ? "border-t-2 font-semibold" : line === "unassigned" && "italic")}
      columns={[
        {
          head: "Team",
          text: ({ name, lacks }) => (
            <span className="block min-w-44 whitespace-normal wrap-break-word">
              {name}
              {lacks && <span className="block text-[13px] text-warn not-italic">{lacks}</span>}
            </span>
          ),
        },
        {
          head: "Amount",
          figure: ({ amount, href }) => (
            <Link href={href} className="quiet-link font-semibold print:no-underline">
              {amount}
            </Link>
          ),
        },
        { head: "Executor", figure: (row) => dollars(row.executor_usd) },
        { head: "Advisor", figure: (row) => dollars(row.advisor_usd) },
        total.other_usd !== "0" && { head: "Other", figure: (row) => dollars(row.other_usd) },
        { head: "Responses", figure: (row) => count(row.responses) },
      ]}
    />
  );
}

const PAGE = { path: "/statement", isScoped: true, showsGaps: true, withoutPeriod: () => "Monthly" } as const;

export default definePage(PAGE, async (view) => {
  const statement = await view.ask("statement");
  const { from, to, tz, filter, months, lines, total } = statement;
  const isShown = (month: Statement["months"][number]) => month.from === from && month.to === to;
  const period = from && months.some(isShown) ? monthName(from) : periodName(from, to);
  const unassigned = lines.at(-1) as Line;
  const amount = statementTotal(statement);
  const picker = (
    <Pills
      label="Month"
      choices={months.slice(-MONTHS_OFFERED).map((month) => ({
        name: monthName(month.from, "short"),
        href: view.href("/statement", month),
        isCurrent: isShown(month),
      }))}
    />
  );
  if (total.responses === 0 && total.cost_usd === "0" && lines.length === 1) {
    return (
      <>
        {picker}
        <Gaps view={view} total={total} />
        <Empty title={`No spend: ${period}`}>
          <p>Choose another month, or take away a filter. Undated logs are in no statement.</p>
        </Empty>
      </>
    );
  }
  return (
    <>
      <div className="flex flex-wrap items-center gap-2 print:hidden">
        <div className="mr-auto max-sm:w-full">{picker}</div>
        <a href={view.csv("/statement", "lines", { from, to })} download className="button">
          <Download aria-hidden className="size-4" />
          CSV
        </a>
        <PrintButton />
      </div>
      <Verdict>
        {period}: {amount === null ? "none of the spend is priced" : `${amountName(amount, total.cost_usd)} in all`}
        {unassigned.exact_usd === "0" ? (
          ", and all of it has a team."
        ) : (
          <>
            {lines.length === 1
              ? ", and none of it has a team. "
              : unassigned.amount_usd === null
                ? ", and some unpriced spend has no team. "
                : `, of which ${amountName(unassigned.amount_usd, unassigned.exact_usd)} has no team. `}
            <Link href={view.href("/settings/teams", { from, to })} className="link print:hidden">
              Assign it
            </Link>
          </>
        )}
      </Verdict>
      <Card
        id="statement"
        title="Spend by team"
        about={[periodName(from, to), tz, ...filter.map(filterName), view.isSample && "synthetic data"]
          .filter(Boolean)
          .join(" · ")}
      >
        <Lines view={view} statement={statement} />
      </Card>
      <Card title="What the total cannot know">
        <ul className="flex list-disc flex-col gap-1 pl-5">
          {statementNotes(statement).map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
        <p className="text-muted">
          Each amount is rounded down or up by less than a cent, so that the lines add up to the total.{" "}
          <Link href={view.href("/imports/bill", { from, to })} className="link print:hidden">
            Check it against the bill
          </Link>
        </p>
      </Card>
    </>
  );
});
