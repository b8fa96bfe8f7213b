import { ExploreChart } from "@/components/explore/chart";
import { GroupPicker } from "@/components/explore/group-picker";
import { Models } from "@/components/explore/models";
import { ExploreTable } from "@/components/explore/table";
import { Gaps } from "@/components/overview/gaps";
import { NothingSelected } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { Card } from "@/components/ui/card";
import { Pager } from "@/components/ui/pills";
import { Caveats, Method, Verdict } from "@/components/ui/prose";
import { SearchBox } from "@/components/ui/search-box";
import { count, counted, dimensionName, dollars, percent, periodName } from "@/lib/format";
import { isCostUnknown, showsAdvisor } from "@/lib/query/spend";

export const metadata = { title: "Explore" };

const PAGE_ROWS = 25;

export default definePage({ path: "/explore", isScoped: true, showsGaps: true }, async (view) => {
  const { search, sort, order, cursor } = view.params;
  const answer = await view.ask("explore", { by: view.params.by, search, sort, order, cursor, limit: PAGE_ROWS });
  const { by, total, rows, row_count, next_cursor, comparison } = answer;
  if (rows.length === 0 && !search && !cursor && total.responses === 0)
    return (
      <>
        <Gaps view={view} total={total} />
        <NothingSelected view={view} path="/explore" />
      </>
    );
  const state = { by: by.join(), search, sort, order };
  const names = by.map(dimensionName).join(" and ");
  const first = Number(cursor) || 0;
  return (
    <>
      <div className="flex flex-wrap items-end justify-between gap-3">
        <Verdict>
          {isCostUnknown(total) ? "An unknown cost" : dollars(total.cost_usd)} in {counted(total.responses, "response")}
          {total.advisor_share
            ? `, ${dollars(total.advisor_usd)} (${percent(total.advisor_share)}) of it on advice`
            : ""}
          .
        </Verdict>
        <GroupPicker
          by={by}
          dimensions={answer.dimensions.filter((name) => showsAdvisor(total) || name !== "executor_model")}
        />
      </div>
      <Gaps view={view} total={total} />
      <ExploreChart view={view} answer={answer} />
      <Card
        title={`By ${names}`}
        about={
          comparison &&
          (comparison.no_comparison ??
            `The change is against ${periodName(comparison.baseline.from, comparison.baseline.to)}.`)
        }
        csv={view.csv("/explore", "rows", state)}
      >
        {comparison && !comparison.no_comparison && <Caveats lines={comparison.caveats} />}
        <div className="flex flex-wrap items-center justify-between gap-2">
          <SearchBox label="Search the rows" />
          {rows.length > 0 && (
            <span className="text-muted tabular-nums">
              {rows.length < row_count && `${count(first + 1)}–${count(first + rows.length)} of `}
              {counted(row_count, "row")}
            </span>
          )}
        </div>
        {rows.length > 0 ? (
          <ExploreTable view={view} answer={answer} />
        ) : (
          <p className="py-4 text-muted">No row matches. Try a shorter search, or a longer period.</p>
        )}
        <Pager
          first={Boolean(cursor) && view.href("/explore", state)}
          next={Boolean(next_cursor) && view.href("/explore", { ...state, cursor: next_cursor })}
        />
      </Card>
      {state.by === "model" && <Models view={view} models={(await view.ask("overview")).models} />}
      <Method
        lines={[
          "A conversation counts in every row that it has traffic in, with only that traffic's cost.",
          "The cache hit rate is the share of prompt tokens that were read from the cache.",
          total.advisor_calls > 0 &&
            "Truncated is the share of advice that stopped at its cap. Failed calls do not count.",
          comparison !== null &&
            "Sorted by change, the table lists the rows with traffic in either of the two periods.",
        ]}
      />
    </>
  );
});
