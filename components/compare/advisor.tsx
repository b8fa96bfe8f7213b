import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import type { Part } from "@/lib/analysis/compare/decompose";
import { count, dollars, dollarsInDetail, sentenceCase, signedDollars, UNKNOWN } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { FactorTable, type Level } from "./factor-table";
import { againstIn, csvOf } from "./sides";

const LEVELS: Record<Part, Level> = {
  conversations: { name: "Conversations with an advisor", format: count },
  calls_per_conversation: { name: "Calls per conversation", format: (calls: number) => count(calls, 2) },
  prompt_size: { name: "Prompt tokens per call", format: count },
  advice_length: { name: "Output tokens per call", format: count },
  rate: { name: "Price of a million tokens, after caching", format: dollarsInDetail },
};

function Teams({ view, teams }: { view: View; teams: Answer<"compare">["teams"] }) {
  return (
    <Table
      label="The change in advisor spend by team or project"
      rows={teams}
      columns={[
        {
          head: "Team or project",
          name: (row) => (
            <Link className="quiet-link" href={view.narrowed("/compare", row.filter, againstIn(view))}>
              {row.team}
            </Link>
          ),
        },
        { head: "Change", figure: (row) => <b className="font-semibold">{signedDollars(row.change_usd)}</b> },
        { head: "Mostly from", text: (row) => (row.main_cause ? sentenceCase(row.main_cause) : UNKNOWN) },
        { head: "Baseline", figure: (row) => dollars(row.baseline_usd) },
        { head: "Compared", figure: (row) => dollars(row.current_usd) },
      ]}
    />
  );
}

/** The advisor's own factors. They take a replay, so the page does not wait for them. */
export async function AdvisorChange({ view }: { view: View }) {
  const comparison = await view.ask("compare", againstIn(view));
  const { baseline, current, parts, teams, change_usd } = comparison;
  if (comparison.no_comparison || baseline.priced_calls + current.priced_calls === 0) return null;
  return (
    <Card title="The advisor's part" about={comparison.advisor_verdict} csv={csvOf(view, "parts")}>
      <details>
        <summary className="link w-fit">The advisor's own factors</summary>
        <div className="mt-3 flex flex-col gap-5">
          <FactorTable
            label="The factors of advisor spend"
            rows={parts.map((row) => ({ ...row, ...LEVELS[row.part] }))}
            total={{
              name: "Advisor spend",
              change_usd,
              baseline: baseline.advisor_usd,
              compared: current.advisor_usd,
            }}
          />
          {teams.length > 1 && comparison.compares === "periods" && <Teams view={view} teams={teams} />}
        </div>
      </details>
    </Card>
  );
}
