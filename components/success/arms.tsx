import { Link } from "@/components/ui/link";
import { Table, Under } from "@/components/ui/table";
import { rateRange } from "@/lib/analysis/success/wording";
import { count, counted, dollars, dollarsInDetail, percent } from "@/lib/format";
import type { Answer } from "@/lib/reports";

/** `number` marks it in the chart. */
export type ShownArm = Answer<"success">["arms"][number] & { name: string; number: number; href: string };

/** Below this cost per task, whole cents would hide the difference between arms. */
const CHEAP_TASK_USD = 0.1;

export function Arms({ arms }: { arms: ShownArm[] }) {
  const isCheap = arms.some(({ cost_per_task_usd: cost }) => cost !== null && Number(cost) < CHEAP_TASK_USD);
  const costOf = (arm: ShownArm, amount: string | null) =>
    `${amount !== null && arm.incomplete_costs > 0 ? "≥ " : ""}${(isCheap ? dollarsInDetail : dollars)(amount)}`;
  const hasGroups = arms.some((arm) => arm.group > 1);
  const notesOn = (arm: ShownArm) => [
    hasGroups && arm.teams.join(", "),
    arm.incomplete_costs > 0
      ? `${counted(arm.incomplete_costs, "task")} not fully priced`
      : arm.on_frontier && arms.length > 1 && "On the frontier",
  ];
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
                <Under>{notesOn(arm).filter(Boolean).join(" · ")}</Under>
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
