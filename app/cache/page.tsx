import { CacheCharts } from "@/components/cache/charts";
import { CacheReplay, ROWS_SHOWN } from "@/components/cache/replay";
import { NothingSelected } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Method, Notes, Verdict } from "@/components/ui/prose";
import { Table, Under } from "@/components/ui/table";
import { CAUSES } from "@/lib/analysis/miss-causes";
import { count, counted, dollars, modelName, percent, UNKNOWN } from "@/lib/format";

export const metadata = { title: "Prompt cache" };

export default definePage({ path: "/cache", isScoped: true }, async (view) => {
  const start = { recommendation: view.params.recommendation };
  const result = await view.ask("cache", start);
  if (result.hit_rate === null) return <NothingSelected view={view} path="/cache" />;
  const { recommendation, causes, workloads, conversations, unpriced_misses } = result;
  const csv = (table: string) => view.csv("/cache", table, start);
  const replay = <CacheReplay view={view} result={result} csv={csv("settings")} />;
  return (
    <>
      {recommendation && (
        <p className="rounded-lg bg-link/10 px-3 py-2 wrap-anywhere">
          From the <Link href={view.href(`/plans#${recommendation.id}`)}>plan</Link> for{" "}
          <b className="font-semibold">{recommendation.workload}</b>, in that plan's window.{" "}
          <Link href={view.href("/cache")}>Show all workloads</Link>
        </p>
      )}
      <Verdict>{recommendation ? result.replay.verdict : result.verdict}</Verdict>
      <Notes
        lines={[
          unpriced_misses > 0 &&
            result.wasted_usd !== null &&
            `That leaves out ${counted(unpriced_misses, "miss", "misses")} on models with no price.`,
        ]}
      />
      {recommendation && replay}
      <CacheCharts view={view} result={result} csv={csv("series")} />
      {causes.length > 0 && (
        <Card title="Why it missed" csv={csv("causes")}>
          <Table
            label="Misses by cause"
            rows={causes}
            columns={[
              {
                head: "Cause",
                prose: ({ cause, remedy }) => (
                  <>
                    {CAUSES[cause].name}
                    <Under>{remedy}</Under>
                  </>
                ),
              },
              { head: "Cost", figure: (row) => <b className="font-semibold">{dollars(row.cost_usd)}</b> },
              { head: "Misses", figure: (row) => count(row.misses) },
              { head: "Tokens paid for again", figure: (row) => count(row.missed_tokens) },
            ]}
          />
        </Card>
      )}
      {workloads.length > 1 && (
        <Card
          title="By team and model"
          about={
            workloads.length > ROWS_SHOWN &&
            `The ${ROWS_SHOWN} of ${count(workloads.length)} whose misses cost the most.`
          }
          csv={csv("workloads")}
        >
          <Table
            label="The cache by team and model"
            rows={workloads.slice(0, ROWS_SHOWN)}
            columns={[
              {
                head: "Team or project",
                name: (row) => (
                  <Link className="quiet-link" href={view.narrowed("/cache", row.filter)}>
                    {row.team}
                  </Link>
                ),
              },
              { head: "Cost of misses", figure: (row) => <b className="font-semibold">{dollars(row.wasted_usd)}</b> },
              { head: "Model", text: (row) => modelName(row.executor_model) },
              { head: "Main cause", text: (row) => (row.main_cause ? CAUSES[row.main_cause].name : UNKNOWN) },
              { head: "Hit rate", figure: (row) => percent(row.hit_rate) },
              { head: "Spend", figure: (row) => dollars(row.executor_usd) },
            ]}
          />
        </Card>
      )}
      {!recommendation && replay}
      {conversations.length > 0 && (
        <Card title="Conversations to look into" csv={csv("conversations")}>
          <Table
            label="The conversations whose misses cost the most"
            rows={conversations}
            columns={[
              {
                head: "Conversation",
                name: ({ conversation: id }) => (
                  <Link className="quiet-link" href={view.href("/conversation", { id })}>
                    {id}
                  </Link>
                ),
              },
              { head: "Cost of misses", figure: (row) => dollars(row.wasted_usd) },
              { head: "Workload", text: (row) => row.workload },
              { head: "Misses", figure: (row) => count(row.misses) },
            ]}
          />
        </Card>
      )}
      <Method
        lines={[
          "The hit rate is the share of prompt tokens that were read from the cache. Advice is not counted.",
          "A miss is a request that paid again for over 1,024 tokens, and over a twentieth, of what the request before it had sent. Its cost is what those tokens cost beyond a read.",
          "Not all of that cost can be saved. The replay pays for the dearer writes of a longer TTL, and keeps the misses that no TTL prevents.",
        ]}
      />
    </>
  );
});
