import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import { count, dollars, dollarsInDetail, pairName, percent } from "@/lib/format";
import type { Answer } from "@/lib/reports";

type Overview = Answer<"overview">;

export function PairLink({
  view,
  pair,
}: {
  view: View;
  pair: { executor_model: string | null; advisor_model: string | null };
}) {
  const { executor_model, advisor_model } = pair;
  const filters = [`executor_model=${executor_model ?? ""}`, `advisor_model=${advisor_model ?? ""}`];
  return (
    <Link className="quiet-link" href={view.narrowed("/advice", filters)}>
      {pairName(executor_model, advisor_model)}
    </Link>
  );
}

export function Pairs({ view, pairs }: { view: View; pairs: Overview["pairs"] }) {
  return (
    <Card
      title="Executor → advisor pairs"
      about="The responses that offered or consulted each advisor."
      csv={view.csv("/overview", "pairs")}
      action={<Link href={view.href("/simulate", { alone: "advisor" })}>Cheaper than the advisor alone?</Link>}
    >
      <Table
        label="Spend by pair"
        rows={pairs}
        columns={[
          { head: "Pair", text: (row) => <PairLink view={view} pair={row} /> },
          { head: "Executor", figure: (row) => dollars(row.executor_usd) },
          { head: "Advisor", figure: (row) => dollars(row.advisor_usd) },
          { head: "Advisor's share", figure: (row) => percent(row.advisor_share) },
          { head: "Calls", figure: (row) => count(row.advisor_calls) },
          { head: "Per call", figure: (row) => dollarsInDetail(row.per_call_usd) },
          { head: "Truncated", figure: (row) => percent(row.truncation_rate) },
        ]}
      />
    </Card>
  );
}
