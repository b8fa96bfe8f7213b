import { SpendBar, scaleOf } from "@/components/charts/split-bar";
import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Change } from "@/components/ui/change";
import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import { costName, count, dimensionName, sentenceCase, valueName } from "@/lib/format";
import type { Answer } from "@/lib/reports";

type Overview = Answer<"overview">;

/** The costliest values of a dimension. A click on a row filters by it. */
export function Ranking({
  view,
  ranking: { dimension, rows, more },
  news,
}: {
  view: View;
  ranking: Overview["model_ranking"];
  news: Overview["news"];
}) {
  const name = dimensionName(dimension);
  const scale = scaleOf(rows.filter((row) => row.value !== null));
  return (
    <Card
      title={`By ${name}`}
      csv={view.csv("/explore", "rows", { by: dimension })}
      action={
        <Link href={view.href("/explore", { by: dimension })}>
          {more > 0 ? `${count(more)} more in Explore` : "Explore"}
        </Link>
      }
    >
      <Table
        label={`Spend by ${name}`}
        rows={rows}
        columns={[
          {
            head: sentenceCase(name),
            name: ({ value, ...row }) => (
              <>
                <Link className="quiet-link" href={view.narrowed("/", [`${dimension}=${value ?? ""}`])}>
                  {valueName({ name: dimension, value })}
                </Link>
                <SpendBar whole={scale} of={row} />
              </>
            ),
          },
          { head: "Spend", figure: (row) => <b className="font-semibold">{costName(row.cost_usd)}</b> },
          Boolean(view.params.from) &&
            !news.no_comparison && {
              head: "Change",
              figure: (row) => <Change of={row} />,
            },
        ]}
      />
    </Card>
  );
}
