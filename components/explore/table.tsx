import { SpendBar, scaleOf } from "@/components/charts/split-bar";
import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Change } from "@/components/ui/change";
import { Link } from "@/components/ui/link";
import { type Column, Table } from "@/components/ui/table";
import { count, dimensionName, dollars, percent, sentenceCase, valueName } from "@/lib/format";
import type { Order } from "@/lib/query/ranking";
import { showsAdvisor } from "@/lib/query/spend";
import type { Answer } from "@/lib/reports";
import type { ExploreRow } from "@/lib/reports/explore";

export function ExploreTable({ view, answer }: { view: View; answer: Answer<"explore"> }) {
  const { by, sort, order, comparison } = answer;
  const rows = answer.rows as ExploreRow[];
  const isNamed = (row: ExploreRow) => by.every((name) => row[name] !== null);
  const scale = scaleOf(rows.filter(isNamed));
  const filtersOf = (row: ExploreRow) => by.map((name) => `${name}=${row[name] ?? ""}`);
  const linked = (row: ExploreRow, path: string, text: React.ReactNode, changes = {}) => (
    <Link className="hover:text-link hover:underline" href={view.narrowed(path, filtersOf(row), changes)}>
      {text}
    </Link>
  );
  const sortedBy = (column: Order) => ({
    order: column === sort ? order : undefined,
    href: view.href("/explore", {
      by: by.join(),
      search: view.params.search,
      sort: column,
      order: column === sort ? (order === "asc" ? "desc" : "asc") : null,
    }),
  });
  const names = by.map(
    (name, index): Column<ExploreRow> => ({
      head: sentenceCase(dimensionName(name)),
      sort: index === 0 ? sortedBy("name") : undefined,
      name: (row) => (
        <>
          <Link
            className="quiet-link"
            href={
              name === "conversation"
                ? view.narrowed("/conversation", filtersOf(row).toSpliced(index, 1), { id: row[name] as string })
                : view.narrowed("/", filtersOf(row))
            }
          >
            {valueName({ name, value: row[name] as string | null })}
          </Link>
          {index === by.length - 1 && <SpendBar of={row} whole={scale} />}
        </>
      ),
    }),
  );
  const hasAdvice = answer.total.advisor_calls > 0;
  const hasAdvisor = showsAdvisor(answer.total);
  return (
    <Table
      label={`Spend by ${by.map(dimensionName).join(" and ")}`}
      rows={rows}
      columns={[
        ...names,
        {
          head: "Spend",
          sort: sortedBy("cost"),
          figure: (row) => (
            <>
              <b className="font-semibold">{dollars(row.cost_usd)}</b>
              {row.unpriced_tokens > 0 && (
                <span className="block text-xs">
                  <Badge tone="unsure">{row.cost_usd === null ? "Unpriced" : "Partly unpriced"}</Badge>
                </span>
              )}
            </>
          ),
        },
        hasAdvisor && { head: "Executor", sort: sortedBy("executor"), figure: (row) => dollars(row.executor_usd) },
        hasAdvisor && { head: "Advisor", sort: sortedBy("advisor"), figure: (row) => dollars(row.advisor_usd) },
        comparison !== null &&
          !comparison.no_comparison && {
            head: "Change",
            sort: sortedBy("change"),
            figure: (row) =>
              linked(row, "/compare", <Change of={row} />, {
                from: comparison.current.from,
                to: comparison.current.to,
              }),
          },
        { head: "Conversations", figure: (row) => linked(row, "/conversations", count(row.conversations)) },
        {
          head: "Per conversation",
          sort: sortedBy("per_conversation"),
          figure: (row) => dollars(row.per_conversation_usd),
        },
        {
          head: "Cache hits",
          sort: sortedBy("hit_rate"),
          figure: (row) => linked(row, "/cache", percent(row.hit_rate)),
        },
        hasAdvice && {
          head: "Truncated",
          sort: sortedBy("truncation"),
          figure: (row) => linked(row, "/advice", percent(row.truncation_rate)),
        },
      ]}
    />
  );
}
