import { Labels } from "@/components/conversations/labels";
import { NothingSelected } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { Badge, OutcomeBadge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Pager, Pills } from "@/components/ui/pills";
import { Verdict } from "@/components/ui/prose";
import { SearchBox } from "@/components/ui/search-box";
import { Table, Under } from "@/components/ui/table";
import { count, counted, dollars, modelName, pairName, percent, timeName } from "@/lib/format";
import { showsAdvisor } from "@/lib/query/spend";

export const metadata = { title: "Conversations" };

const PAGE_ROWS = 25;
const ORDERS = { cost: "Cost", advisor_share: "Advisor's share", calls: "Advisor calls", flags: "Truncated or failed" };

export default definePage({ path: "/conversations", isScoped: true }, async (view) => {
  const { cursor, search } = view.params;
  const { conversations, sort, next_cursor, tz } = await view.ask("conversations", {
    sort: view.params.sort,
    search,
    cursor,
    limit: PAGE_ROWS,
  });
  const [first] = conversations;
  if (!first && !search) return <NothingSelected view={view} path="/conversations" />;
  const hasAdvice = conversations.some((row) => row.advisor_calls > 0);
  const hasAdvisor = hasAdvice || showsAdvisor((await view.ask("spend")).total);
  const open = (id: string) => view.href("/conversation", { id });
  return (
    <>
      {sort === "cost" && !cursor && !search && first?.cost_usd && (
        <Verdict>
          <Link href={open(first.conversation)}>The costliest conversation</Link> cost {dollars(first.cost_usd)}, in{" "}
          {counted(first.responses, "response")}
          {first.advisor_calls > 0 && ` with ${counted(first.advisor_calls, "advisor call")}`}.
        </Verdict>
      )}
      <Card
        title="Conversations"
        about={`Each is shown whole, even if only a part of it matches the period and filters. Times are in ${tz}.`}
        csv={view.csv("/conversations", "conversations", { sort, search })}
      >
        <div className="flex flex-wrap items-center justify-between gap-2">
          <SearchBox label="Search names and labels" />
          {hasAdvisor && (
            <Pills
              label="Order"
              choices={Object.entries(ORDERS).map(([order, name]) => ({
                name,
                href: view.href("/conversations", { sort: order, search }),
                isCurrent: order === sort,
              }))}
            />
          )}
        </div>
        {!first && <p className="text-muted">No conversation matches. Try a shorter search, or a longer period.</p>}
        <Table
          label="Conversations"
          rows={conversations}
          columns={[
            {
              head: "Conversation",
              text: (row) => (
                <>
                  <Link className="link block max-w-40 truncate sm:max-w-64" href={open(row.conversation)}>
                    {row.conversation}
                  </Link>
                  <span className="text-xs text-muted">
                    {timeName(row.started_at, tz)}
                    {row.times_inferred && " (inferred)"}
                  </span>
                </>
              ),
            },
            { head: "Cost", figure: (row) => <b className="font-semibold">{dollars(row.cost_usd)}</b> },
            hasAdvice && { head: "Advisor's share", figure: (row) => percent(row.advisor_share) },
            hasAdvice && { head: "Calls", figure: (row) => count(row.advisor_calls) },
            { head: "Responses", figure: (row) => count(row.responses) },
            {
              head: "Labels and models",
              prose: (row) => (
                <div className="min-w-72">
                  <Labels view={view} labels={row.labels} />
                  <Under>
                    {row.advisor_model
                      ? pairName(row.executor_model, row.advisor_model)
                      : modelName(row.executor_model)}
                  </Under>
                </div>
              ),
            },
            {
              head: "Worth a look",
              text: (row) => (
                <span className="flex flex-col text-[13px]">
                  {row.cache_misses > 0 && (
                    <Badge tone="warn">
                      {counted(row.cache_misses, "cache miss", "cache misses")}
                      {row.wasted_usd !== null && `, ${dollars(row.wasted_usd)}`}
                    </Badge>
                  )}
                  {row.truncated_calls > 0 && (
                    <OutcomeBadge outcome="truncated">{row.truncated_calls} truncated</OutcomeBadge>
                  )}
                  {row.failed_calls > 0 && <OutcomeBadge outcome="failed">{row.failed_calls} failed</OutcomeBadge>}
                  {row.unmetered_calls > 0 && <Badge tone="unsure">{row.unmetered_calls} unmetered</Badge>}
                  {row.unpriced_tokens > 0 && <Badge tone="unsure">Unpriced tokens</Badge>}
                </span>
              ),
            },
          ]}
        />
        <Pager
          first={Boolean(cursor) && view.href("/conversations", { sort, search })}
          next={Boolean(next_cursor) && view.href("/conversations", { sort, search, cursor: next_cursor })}
        />
      </Card>
    </>
  );
});
