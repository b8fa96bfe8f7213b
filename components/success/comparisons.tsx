import { Table, Under } from "@/components/ui/table";
import { count, dollars, signedDollars, UNKNOWN } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { Points, ResultBadge } from "./parts";

interface Props {
  comparisons: Answer<"success">["comparisons"];
  nameOf(arm: string | null): string;
}

export function Comparisons({ comparisons, nameOf }: Props) {
  return (
    <Table
      label="Comparisons"
      rows={comparisons}
      columns={[
        {
          head: "Arm",
          prose: (row) => (
            <span className="wrap-anywhere">
              {nameOf(row.arm)}
              <Under>against {nameOf(row.against)}</Under>
            </span>
          ),
        },
        {
          head: "Success",
          text: (row) => (
            <>
              <ResultBadge of={row.verdict === "cannot_tell" && !row.more_tasks ? "same" : row.verdict} />
              <Under>
                {row.verdict === "cannot_tell" && row.more_tasks
                  ? `about ${count(row.more_tasks)} more tasks an arm`
                  : null}
              </Under>
            </>
          ),
        },
        { head: "Points", figure: (row) => <Points of={row} /> },
        { head: "Shared tasks", figure: (row) => count(row.paired_tasks) },
        {
          head: "Extra cost per task",
          figure: (row) => (row.extra_cost_per_task_usd ? signedDollars(row.extra_cost_per_task_usd) : UNKNOWN),
        },
        { head: "Each extra success", figure: (row) => dollars(row.cost_per_extra_success_usd) },
      ]}
    />
  );
}
