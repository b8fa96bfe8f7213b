import { NothingSelected } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { Badge, OutcomeBadge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Pager, Pills } from "@/components/ui/pills";
import { Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { count, counted, dollars, modelName, pairName, percent, timeName } from "@/lib/format";

export const metadata = { title: "Conversations" };

const PAGE_ROWS = 25;
const ORDERS = { cost: "Cost", advisor_share: "Advisor's share", calls: "Calls", flags: "Flags" };

export default definePage({ path: "/conversations", title: "Conversations", isScoped: true }, async (view) => {
  const { cursor } = view.params;
  const { conversations, sort, next_cursor, tz } = await view.ask("conversations", {
    sort: view.params.sort,
    cursor,
    limit: PAGE_ROWS,
  });
  const [first] = conversations;
  if (!first) return <NothingSelected view={view} path="/conversations" />;
  const open = (id: string) => view.href("/conversation", { id });
  return (
    <>
      {sort === "cost" && !cursor && first.cost_usd !== null && (
        <Verdict>
          <Link href={open(first.conversation)}>The costliest conversation</Link> cost {dollars(first.cost_usd)}, with{" "}
          {counted(first.advisor_calls, "advisor call")} in {counted(first.responses, "response")}.
        </Verdict>
      )}
      <Card
        title={`By ${ORDERS[sort].toLowerCase()}`}
        about={`Each is shown whole, with its subagents, even where the period or a filter takes only a part. Times are in ${tz}.`}
        csv={view.csv("/conversations", "conversations", { sort })}
      >
        <Pills
          label="Order"
          choices={Object.entries(ORDERS).map(([order, name]) => ({
            name,
            href: view.href("/conversations", { sort: order }),
            isCurrent: order === sort,
          }))}
        />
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
            { head: "Advisor's share", figure: (row) => percent(row.advisor_share) },
            { head: "Calls", figure: (row) => count(row.advisor_calls) },
            { head: "Responses", figure: (row) => count(row.responses) },
            {
              head: "Workload",
              text: (row) => (
                <>
                  {row.team}
                  <span className="block text-xs text-muted">
                    {row.advisor_model
                      ? pairName(row.executor_model, row.advisor_model)
                      : modelName(row.executor_model)}
                  </span>
                </>
              ),
            },
            {
              head: "Flags",
              text: (row) => (
                <span className="flex flex-col text-[13px]">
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
          first={Boolean(cursor) && view.href("/conversations", { sort })}
          next={Boolean(next_cursor) && view.href("/conversations", { sort, cursor: next_cursor })}
        />
      </Card>
    </>
  );
});
