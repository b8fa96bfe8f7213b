import { Suspense } from "react";
import { Anomalies, MarkedSpendChart } from "@/components/overview/anomalies";
import { Budgets, PassedBudgets } from "@/components/overview/budgets";
import { Gaps } from "@/components/overview/gaps";
import { Figures, News } from "@/components/overview/headline";
import { Ranking } from "@/components/overview/ranking";
import { SpendChart } from "@/components/overview/spend-chart";
import { TopPlans } from "@/components/overview/top-plans";
import { NothingSelected } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { Badge } from "@/components/ui/badge";
import { Card, Columns } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Method, Notes } from "@/components/ui/prose";
import { dayAt } from "@/lib/calendar";
import { dollars, percent } from "@/lib/format";

export const metadata = { title: "Overview · Advisor Ledger" };

const PAGE = { path: "/", isScoped: true, showsGaps: true, takesRecentReplays: true } as const;

export default definePage(PAGE, async (view) => {
  const overview = await view.ask("overview");
  const { budgets } = await view.ask("budgets");
  const { total, news, missed_by_top_level: missed } = overview;
  const { alerts_failing } = await view.ask("contents");
  const passed = (
    <>
      {alerts_failing && (
        <p className="notice">
          <Badge tone="bad">Alerts have stopped:</Badge> the webhook did not take its latest message.{" "}
          <Link href="/settings/budgets">See why</Link>
        </p>
      )}
      <PassedBudgets view={view} budgets={budgets} />
    </>
  );
  if (overview.models.length === 0 && total.advisor_calls === 0)
    return (
      <>
        {passed}
        <Gaps view={view} total={total} />
        <NothingSelected view={view} path="/" />
      </>
    );
  const owners = overview.rankings.find(({ rows }) => rows.length > 1);
  // One day, often opened for being unusual, is no ground for a saving per month.
  const isOneDay = Boolean(view.params.from) && view.params.from === view.params.to;
  const isThisMonth =
    view.params.from === overview.forecast.from &&
    (view.params.to ?? "") >= dayAt(Date.now(), view.tz) &&
    (view.params.to ?? "") <= overview.forecast.to;
  // Plans take the same days when they are given none, and must be given the first and last to take all.
  const plans = view.asGiven.params.period === "all" && overview.dated ? view.within(overview.dated) : view.asGiven;
  return (
    <>
      <News view={view} overview={overview} />
      {passed}
      <Figures view={view} overview={overview} isThisMonth={isThisMonth} />
      <Gaps view={view} total={total} unpricedModels={overview.unpriced_models} />
      <Suspense key={`chart ${view.href("/")}`} fallback={<SpendChart view={view} overview={overview} />}>
        <MarkedSpendChart view={view} overview={overview} />
        <Anomalies view={view} />
      </Suspense>
      {!isOneDay && (
        <Card title="What to change first" action={<Link href={plans.href("/plans")}>All plans</Link>}>
          <Suspense
            key={view.href("/") + total.responses}
            fallback={<p className="h-32 text-muted">Working out what would save money…</p>}
          >
            <TopPlans view={plans} />
          </Suspense>
        </Card>
      )}
      <Columns>
        {owners && <Ranking view={view} ranking={owners} news={news} />}
        <Ranking view={view} ranking={overview.model_ranking} news={news} />
      </Columns>
      {isThisMonth && budgets.length > 0 && <Budgets view={view} budgets={budgets} />}
      <Notes
        lines={[
          `In US dollars at ${overview.has_own_prices ? "your own prices, where set" : "Anthropic's list prices"}. Days are in ${overview.tz}.`,
          overview.sources.includes("claude_code") &&
            "A Claude Code subscription is not billed by the token. These figures are what the API would have charged.",
          overview.sources.includes("managed_agents") &&
            "Managed Agents' runtime is billed apart from tokens, and is not included.",
        ]}
      />
      <Method
        lines={[
          isThisMonth &&
            "The forecast carries this month's pace so far to its end. It starts on the month's third day.",
          "The cache hit rate is the share of prompt tokens that were read from the cache.",
          total.advisor_calls > 0 &&
            "Advice is truncated when it stops at its cap. Failed calls do not count in that rate.",
          Number(missed.cost_usd) > 0 &&
            `Every step of each response is counted. Its top-level usage alone would have missed ${dollars(missed.cost_usd)}, or ${percent(missed.share)} of this spend.`,
        ]}
      />
    </>
  );
});
