import { definePage } from "@/components/shell/page";
import { RecommendationCard } from "@/components/simulate/recommendations";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Notes, Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { count, sentenceCase } from "@/lib/format";

export const metadata = { title: "Recommendations" };

export default definePage({ path: "/simulate", title: "Simulate", isScoped: true }, async (view) => {
  const { verdict, recommendations, without_recommendation: quiet } = await view.ask("recommendations");
  return (
    <>
      <Verdict>{verdict}</Verdict>
      {recommendations.length > 0 ? (
        <p className="-mt-3 text-muted">
          Savings are for the period shown. They overlap, so do not add them up, and none predicts the quality of the
          answers.{" "}
          <a className="link" download href={view.csv("/recommendations", "recommendations")}>
            CSV
          </a>
        </p>
      ) : (
        <p className="-mt-3 text-muted">
          The <Link href={view.href("/simulate/caching")}>caching</Link> and{" "}
          <Link href={view.href("/simulate/cap")}>cap</Link> simulators work on any number of calls.
        </p>
      )}
      {recommendations.map((one, index) => (
        <RecommendationCard key={one.kind + one.filter} view={view} recommendation={one} rank={index + 1} />
      ))}
      {quiet.length > 0 && (
        <Card title="Workloads with no recommendation" csv={view.csv("/recommendations", "without_recommendation")}>
          <Table
            label="Workloads with no recommendation"
            rows={quiet}
            columns={[
              {
                head: "Workload",
                prose: (row) => (
                  <Link className="quiet-link wrap-anywhere" href={view.narrowed("/advice", row.filter)}>
                    {row.workload}
                  </Link>
                ),
              },
              { head: "Priced calls", figure: (row) => count(row.calls) },
              {
                head: "Why",
                text: (row) => sentenceCase(row.reason),
              },
            ]}
          />
        </Card>
      )}
      <Notes
        lines={[
          "A workload is the traffic of one source, team tag or project, and pair of models. Calls made under a setting that has since been changed do not count.",
        ]}
      />
    </>
  );
});
