import { definePage } from "@/components/shell/page";
import { CapExplorer } from "@/components/simulate/cap-explorer";
import { FromPlan, startOf } from "@/components/simulate/from-plan";
import { NothingToReplay } from "@/components/simulate/nothing-to-replay";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Method, Notes } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { leftOutNote } from "@/lib/analysis/simulate/notes";
import { count, percent } from "@/lib/format";

export const metadata = { title: "Advice cap" };

export default definePage({ path: "/simulate/cap", isScoped: true }, async (view) => {
  const result = await view.ask("cap", { ...startOf(view), max_tokens: view.params.max_tokens });
  if (result.calls === 0) return <NothingToReplay view={view} path="/simulate/cap" leftOut={result.left_out} />;
  const csv = (table: string) => view.csv("/simulations/cap", table, startOf(view));
  return (
    <>
      <FromPlan view={view} path="/simulate/cap" of={result.recommendation} />
      <CapExplorer result={result} csv={{ curve: csv("curve"), histogram: csv("histogram") }} />
      {result.caps_in_use.length > 0 && (
        <Card
          title="The caps in use"
          about="These are the replayed calls whose request was logged. Anthropic saw about 10% truncated at 1,024 and almost none at 2,048, on a hard reasoning benchmark."
          csv={csv("caps_in_use")}
        >
          <Table
            label="Truncation at each cap in use"
            rows={result.caps_in_use}
            columns={[
              {
                head: "Cap",
                text: ({ max_tokens: cap }) =>
                  cap && result.recommendation ? (
                    count(cap)
                  ) : cap ? (
                    <Link className="quiet-link" href={view.href("/advice#calls", { cap: String(cap) })}>
                      {count(cap)}
                    </Link>
                  ) : (
                    "None"
                  ),
              },
              { head: "Calls", figure: (row) => count(row.calls) },
              { head: "Truncated", figure: (row) => percent(row.truncation_rate) },
              { head: "Mean length, in tokens", figure: (row) => count(row.mean_output_tokens) },
            ]}
          />
        </Card>
      )}
      <Notes lines={[leftOutNote(result.left_out)]} />
      <Method lines={result.assumptions} />
    </>
  );
});
