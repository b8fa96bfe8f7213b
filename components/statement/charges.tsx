import type { View } from "@/components/shell/view";
import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import { counted, dollars } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { chargeName, statementTotal } from "@/lib/reports/statement-notes";
import { parseUsd, sumMoney, usdInCents } from "@/lib/usage/pricing/money";

type Statement = Answer<"statement">;
type Part = "logged_usd" | "executor_usd" | "advisor_usd" | "other_usd" | "unlogged_usd";

const lacksOf = (line: Statement["lines"][number]) =>
  [
    line.unpriced_tokens > 0 && counted(line.unpriced_tokens, "unpriced token"),
    line.unmetered_calls > 0 && counted(line.unmetered_calls, "unmetered call"),
    line.unfinished_responses > 0 && counted(line.unfinished_responses, "unfinished response"),
    line.may_repeat_usd !== "0" && `${dollars(line.may_repeat_usd)} may count twice`,
  ]
    .filter(Boolean)
    .join(", ");

const showsAdvice = ({ advisor_calls, advisor_usd }: Statement["lines"][number]) =>
  advisor_calls > 0 || advisor_usd !== "0.00";

export const amountName = (amount: string | null, exact: string | null = amount) =>
  amount === null ? "Unknown" : Number(amount) === 0 && Number(exact) > 0 ? "<$0.01" : dollars(amount);

export function Charges({ view, statement }: { view: View; statement: Statement }) {
  const { charges, lines, from, to, tz, billed_usd, apart, changed_since } = statement;
  const sumOf = (part: Part) =>
    charges.every((charge) => charge[part] === null)
      ? null
      : usdInCents(sumMoney(charges, (one) => parseUsd(one[part] ?? "0")));
  // A link leads to the logs as they are now, so a line has one only where they hold the same amount.
  const isAsLogged = (team: string | null) => ![...apart, ...changed_since].some((one) => one.team === team);
  const rows = [
    ...charges.map((charge) => {
      const line = lines.find((one) => one.line === charge.line && one.team === charge.name);
      return {
        ...charge,
        label: chargeName(charge),
        exact: line?.exact_usd,
        hasLogs: Boolean(line),
        lacks: line && lacksOf(line),
        href: line && isAsLogged(line.team) && view.narrowed("/", [`team=${line.team ?? ""}`], { from, to, tz }),
      };
    }),
    {
      ...{ line: "total", label: "Total", lacks: "", hasLogs: true, exact: statement.total.cost_usd },
      ...{
        charged_usd: statementTotal(statement),
        logged_usd: sumOf("logged_usd"),
        unlogged_usd: sumOf("unlogged_usd"),
      },
      ...{ executor_usd: sumOf("executor_usd"), advisor_usd: sumOf("advisor_usd"), other_usd: sumOf("other_usd") },
      href: apart.length + changed_since.length === 0 && view.href("/", { from, to, tz }),
    },
  ];
  type Row = (typeof rows)[number];
  const partOf = (part: Part) => (row: Row) => (row.hasLogs ? dollars(row[part]) : "");
  function logged(row: Row) {
    const amount = row.hasLogs ? amountName(row.logged_usd, row.exact) : "";
    return row.href ? (
      <Link href={row.href} className="quiet-link print:no-underline">
        {amount}
      </Link>
    ) : (
      amount
    );
  }
  const hasAdvisor = lines.some(showsAdvice);
  const isBilled = billed_usd !== null || statement.unlogged.length > 0;
  return (
    <Table
      label="Spend by team"
      rows={rows}
      rowClass={({ line }) => (line === "total" ? "border-t-2 font-semibold" : line !== "team" && "italic")}
      columns={[
        {
          head: "Team",
          text: ({ label, lacks }) => (
            <span className="block min-w-36 whitespace-normal wrap-break-word">
              {label}
              {lacks && <span className="block text-[13px] text-warn not-italic">{lacks}</span>}
            </span>
          ),
        },
        {
          head: "Amount",
          figure: (row) => <b className="font-semibold">{isBilled ? amountName(row.charged_usd) : logged(row)}</b>,
        },
        isBilled && { head: "Billed, not logged", figure: (row) => row.unlogged_usd && dollars(row.unlogged_usd) },
        isBilled && { head: "Logged", figure: logged },
        hasAdvisor && { head: "Executor", figure: partOf("executor_usd") },
        hasAdvisor && { head: "Advisor", figure: partOf("advisor_usd") },
        Number(sumOf("other_usd")) !== 0 && { head: "Other", figure: partOf("other_usd") },
      ]}
    />
  );
}
