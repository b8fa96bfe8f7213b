import { priceFormFor } from "@/components/overview/gaps";
import type { View } from "@/components/shell/view";
import { RoleName } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Table, Under } from "@/components/ui/table";
import { compactCount, dollars, modelName } from "@/lib/format";
import type { Answer } from "@/lib/reports";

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
          models.some(({ role }) => role !== "executor") && { head: "Role", text: (row) => <RoleName of={row.role} /> },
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
                <Under>{compactCount(row[`${kind}_tokens`])} tokens</Under>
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
