import { ratio } from "@/lib/collections";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { intervalOf, type Judged } from "./statistics";
import type { Arm } from "./trial";

// Arms and differences as every answer gives them.

export function describeArm(arm: Arm<unknown>) {
  const { scores, counts } = arm;
  const [low, high] = intervalOf(scores);
  return {
    conversations: scores.count,
    unscored: arm.unscored,
    success_rate: scores.rate,
    success_low: low,
    success_high: high,
    cost_usd: usdOrNull(arm.cost),
    cost_per_task_usd: usdOrNull(arm.costPerTask),
    cost_per_success_usd: usdOrNull(arm.costPerSuccess),
    /** Scored conversations whose cost is not all known. */
    incomplete_costs: arm.incomplete,
    consult_rate: arm.consulted / scores.count,
    turns_per_task: counts.responses ? counts.turns / scores.count : null,
    responses_per_task: counts.responses ? counts.responses / scores.count : null,
    truncation_rate: ratio(counts.truncated, counts.truncated + counts.answered),
  };
}

export const describeDifference = (judged: Judged) => ({
  verdict: judged.verdict,
  difference: judged.difference,
  difference_low: judged.interval[0],
  difference_high: judged.interval[1],
  test: judged.test,
  /** After Holm's correction. */
  p_value: judged.corrected,
  /** The tasks that both arms ran, where the test is paired. */
  paired_tasks: judged.test === "mcnemar" || judged.test === "paired_t" ? judged.tasks : null,
  more_tasks: judged.moreTasks,
});
