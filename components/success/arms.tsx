import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import { rateRange } from "@/lib/analysis/success/wording";
import { count, counted, dollars, percent } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { Under } from "./parts";

/** `number` marks it in the chart. */
export type ShownArm = Answer<"success">["arms"][number] & { name: string; number: number; href: string };

const costOf = (arm: ShownArm, amount: string | null) =>
  `${amount !== null && arm.incomplete_costs > 0 ? "≥ " : ""}${dollars(amount)}`;

export function Arms({ arms }: { arms: ShownArm[] }) {
  return (
    <Table
      label="Arms"
      rows={arms}
      columns={[
        {
          head: "Arm",
          prose: (arm) => (
            <div className="flex gap-2 wrap-anywhere">
              <span className="shrink-0 font-semibold tabular-nums">{arm.number}</span>
              <div>
                <Link className="quiet-link" href={arm.href}>
                  {arm.name}
                </Link>
                <Under>
                  {arm.incomplete_costs > 0
                    ? `${counted(arm.incomplete_costs, "task")} not fully priced`
                    : arm.on_frontier && arms.length > 1 && "On the frontier"}
                </Under>
              </div>
            </div>
          ),
        },
        {
          head: "Tasks",
          figure: (arm) => (
            <>
              {count(arm.conversations)}
              <Under>{arm.unscored > 0 && `${count(arm.unscored)} more unscored`}</Under>
            </>
          ),
        },
        {
          head: "Success",
          figure: (arm) => (
            <>
              {percent(arm.success_rate)}
              <Under>{rateRange([arm.success_low, arm.success_high])}</Under>
            </>
          ),
        },
        { head: "Cost per task", figure: (arm) => costOf(arm, arm.cost_per_task_usd) },
        {
          head: "Cost per success",
          figure: (arm) =>
            arm.success_rate === 0 ? (
              "No success"
            ) : (
              <b className="font-semibold">{costOf(arm, arm.cost_per_success_usd)}</b>
            ),
        },
        { head: "Consulted", figure: (arm) => percent(arm.consult_rate) },
        {
          head: "Turns",
          figure: (arm) => (
            <>
              {count(arm.turns_per_task, 1)}
              <Under>
                {arm.responses_per_task !== arm.turns_per_task && `${count(arm.responses_per_task, 1)} responses`}
              </Under>
            </>
          ),
        },
        { head: "Truncated", figure: (arm) => percent(arm.truncation_rate) },
      ]}
    />
  );
}
