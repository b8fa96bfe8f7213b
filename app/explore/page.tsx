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
import { isCostUnknown } from "@/lib/query/spend";

export const metadata = { title: "Explore" };

const PAGE_ROWS = 25;
/** Each page of this table's CSV ranks all rows anew, so a longer one comes from the plain report. */
const MOST_RANKED_IN_CSV = 10_000;

export default definePage({ path: "/explore", isScoped: true, showsGaps: true }, async (view) => {
  const { search, sort, order, cursor } = view.params;
  const answer = await view.ask("explore", { by: view.params.by, search, sort, order, cursor, limit: PAGE_ROWS });
  const { by, total, rows, row_count, comparison, next_cursor } = answer;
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
  const [current, baseline] = [comparison?.current, comparison?.baseline].map((side) =>
    periodName(side?.from, side?.to),
  );
  return (
    <>
      <div className="flex flex-wrap items-end justify-between gap-3">
        <Verdict>
          {isCostUnknown(total) ? "An unknown cost" : dollars(total.cost_usd)} in {counted(total.responses, "response")}
          {total.advisor_share ? `, ${percent(total.advisor_share)} of it on advice` : ""}.
        </Verdict>
        <GroupPicker by={by} dimensions={answer.dimensions} />
      </div>
      <Gaps view={view} total={total} />
      <ExploreChart view={view} answer={answer} />
      <Card
        title={`By ${names}`}
        about={comparison && (comparison.no_comparison ?? `The change is that of ${current} against ${baseline}.`)}
        csv={
          row_count > MOST_RANKED_IN_CSV
            ? view.csv("/spend", "rows", { by: state.by })
            : view.csv("/explore", "rows", state)
        }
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
          "The cache hit rate is the share of the executor's prompt tokens that were read from the cache.",
          "Truncated is the share of advice that stopped at its cap. Failed calls do not count.",
          "Sorted by change, the table lists the rows with traffic in either of the two periods.",
        ]}
      />
    </>
  );
});
