import type { View } from "@/components/shell/view";
import { RoleName } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import { compactCount, count, dollars, dollarsInDetail, modelName, pairName, percent } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { priceFormFor } from "./gaps";

type Overview = Answer<"overview">;

const KINDS = [
  ["input", "Input"],
  ["cache_read", "Cache read"],
  ["cache_write", "Cache write"],
  ["output", "Output"],
] as const;

export function Models({ view, models }: { view: View; models: Overview["models"] }) {
  type Row = (typeof models)[number];
  const callsOf = (row: Row) =>
    view.narrowed(row.role === "advisor" ? "/advice" : "/conversations", [
      `role=${row.role}`,
      `model=${row.model ?? ""}`,
    ]);
  return (
    <Card title="What each model's tokens cost" csv={view.csv("/overview", "models")}>
      <Table
        label="Spend by model and role"
        rows={models}
        columns={[
          {
            head: "Model",
            text: (row) => (
              <Link className="quiet-link" href={callsOf(row)}>
                {modelName(row.model)}
              </Link>
            ),
          },
          { head: "Role", text: (row) => <RoleName of={row.role} /> },
          {
            head: "Total",
            figure: (row) =>
              row.cost_usd === null ? (
                <Link href={priceFormFor(view, row.model)}>Unpriced</Link>
              ) : (
                <b className="font-semibold">{dollars(row.cost_usd)}</b>
              ),
          },
          ...KINDS.map(([kind, head]) => ({
            head,
            figure: (row: Row) => (
              <>
                {dollars(row[`${kind}_usd`])}
                <span className="block text-xs text-muted">{compactCount(row[`${kind}_tokens`])} tokens</span>
              </>
            ),
          })),
          models.some((row) => Number(row.search_usd)) && {
            head: "Web searches",
            figure: (row) => dollars(row.search_usd),
          },
        ]}
      />
    </Card>
  );
}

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
      action={<Link href={view.href("/simulate/models")}>Cheaper than the advisor alone?</Link>}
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
