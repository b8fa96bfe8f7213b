import type { Plan, Step } from "./plan";
import type { Finding } from "./rule";
import type { Workload } from "./workloads";

/** What the scores say of a trade-off. */
export interface Scored {
  result: "better" | "held" | "worse" | "cannot_tell" | "unscored";
  text: string;
  scoreName: string | null;
}

export type TradeOffScorer = (workload: Workload, finding: Finding) => Scored | undefined;

const UNSCORED: Scored = {
  result: "unscored",
  text: "No scores show what this does to success. Run it beside today's setup, and score both.",
  scoreName: null,
};

/** Gives each trade-off its scores, and takes those that scored worse out of the plan. */
export function withScores(plan: Plan, scorer?: TradeOffScorer): Plan & { ruledOut: Step[] } {
  const steps = plan.steps.map((step) =>
    step.type === "trade_off" ? { ...step, scored: scorer?.(plan.workload, step) ?? UNSCORED } : step,
  );
  const ruledOut = steps.filter((step) => step.scored?.result === "worse");
  return { ...plan, steps: steps.filter((step) => !ruledOut.includes(step)), ruledOut };
}
