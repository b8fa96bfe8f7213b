import { SplitBar } from "@/components/charts/split-bar";
import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { dimensionName, dollars, percent } from "@/lib/format";
import type { Answer } from "@/lib/reports";

/** For a dimension with so many values that the page does not wait for it. */
export async function RankingApart({ view, dimension }: { view: View; dimension: string }) {
  const ranking = await view.ask("ranking", { dimension, top: "8" });
  return <Ranking view={view} ranking={ranking} hasMore={ranking.has_more} />;
}

/** One ranked list serves every dimension. A click on a row filters by it. */
export function Ranking({
  view,
  ranking: { dimension, rows },
  hasMore,
}: {
  view: View;
  ranking: Pick<Answer<"ranking">, "dimension" | "rows">;
  hasMore: boolean;
}) {
  const name = dimensionName(dimension);
  return (
    <Card title={`By ${name}`} csv={view.csv("/spend", "rows", { by: dimension })}>
      <ol className="-mx-2">
        {rows.map((row) => (
          <li key={row.value}>
            <Link
              href={view.narrowed("/", [`${dimension}=${row.value ?? ""}`])}
              className="flex flex-col gap-1.5 rounded-lg p-2 hover:bg-well"
            >
              <span className="flex items-baseline gap-3">
                <span className={`mr-auto truncate ${row.value === null ? "text-muted" : ""}`}>
                  {row.value ?? `No ${name}`}
                </span>
                <span className="shrink-0 text-[13px] text-muted tabular-nums">
                  {percent(row.advisor_share)} advisor
                </span>
                <span className="min-w-18 shrink-0 text-right font-medium tabular-nums">{dollars(row.cost_usd)}</span>
              </span>
              <SplitBar
                whole={rows[0]?.cost_usd ?? null}
                parts={{ executor: row.executor_usd, advisor: row.advisor_usd, other: row.other_usd }}
              />
            </Link>
          </li>
        ))}
      </ol>
      {hasMore && <p className="text-[13px] text-muted">The CSV has the rest.</p>}
    </Card>
  );
}
