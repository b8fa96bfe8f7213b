import { Suspense } from "react";
import { Chart, type Series } from "@/components/charts/chart";
import { Budgets, PassedBudgets } from "@/components/overview/budgets";
import { Gaps } from "@/components/overview/gaps";
import { Headline } from "@/components/overview/headline";
import { Models, Pairs } from "@/components/overview/models";
import { Ranking, RankingApart } from "@/components/overview/ranking";
import { NoAdvisorCalls, NothingSelected } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { TopRecommendations } from "@/components/simulate/recommendations";
import { Card, Columns } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Notes } from "@/components/ui/prose";

export const metadata = { title: "Overview · Advisor Ledger" };

const SPEND: Series[] = [
  { field: "executor_usd", name: "Executor", colour: "executor", shape: "stack" },
  { field: "advisor_usd", name: "Advisor", colour: "advisor", shape: "stack" },
  { field: "other_usd", name: "Compaction and other", colour: "other", shape: "stack" },
];

export default definePage({ path: "/", title: "Overview", isScoped: true, takesRecentReplays: true }, async (view) => {
  const overview = await view.ask("overview");
  const { total, series, grain } = overview;
  const { budgets } = await view.ask("budgets");
  const passed = <PassedBudgets view={view} budgets={budgets} />;
  if (overview.models.length === 0 && total.advisor_calls === 0)
    return (
      <>
        {passed}
        <NothingSelected view={view} path="/" />
      </>
    );
  return (
    <>
      {passed}
      <Headline view={view} overview={overview} />
      <Gaps view={view} overview={overview} />
      {series.length > 0 && (
        <Card
          title={`Spend by ${grain}`}
          csv={view.csv("/overview", "series")}
          action={total.advisor_calls > 0 && <Link href={view.href("/compare")}>What changed, and why</Link>}
        >
          <Chart
            label={`Executor and advisor spend by ${grain}`}
            rows={series}
            x="day"
            xName={grain}
            unit="dollars"
            series={Number(total.other_usd) ? SPEND : SPEND.slice(0, 2)}
          />
        </Card>
      )}
      {total.advisor_calls === 0 && overview.pairs.length === 0 ? (
        <NoAdvisorCalls view={view} path="/" />
      ) : (
        <Card title="What to change first" action={<Link href={view.href("/simulate")}>All recommendations</Link>}>
          <Suspense
            key={view.href("/") + total.responses}
            fallback={<p className="h-32 text-muted">Replaying the advisor's calls…</p>}
          >
            <TopRecommendations view={view} />
          </Suspense>
        </Card>
      )}
      {budgets.length > 0 && <Budgets view={view} budgets={budgets} />}
      {overview.rankings.length + overview.rankings_apart.length > 0 && (
        <Columns>
          {overview.rankings.map((ranking) => (
            <Ranking key={ranking.dimension} view={view} ranking={ranking} hasMore={ranking.more > 0} />
          ))}
          {overview.rankings_apart.map((dimension) => (
            <Suspense key={dimension}>
              <RankingApart view={view} dimension={dimension} />
            </Suspense>
          ))}
        </Columns>
      )}
      <Models view={view} models={overview.models} />
      {overview.pairs.length > 0 && <Pairs view={view} pairs={overview.pairs} />}
      <Notes
        lines={[
          `In US dollars at ${overview.has_own_prices ? "your own prices, where set" : "Anthropic's list prices"}. Days are in ${overview.tz}.`,
          overview.sources.includes("claude_code") &&
            "Claude Code on a subscription is not billed by the token, so there these figures are list-price equivalents.",
          overview.sources.includes("managed_agents") &&
            "Managed Agents' runtime is billed apart from tokens, and is not included.",
        ]}
      />
    </>
  );
});
