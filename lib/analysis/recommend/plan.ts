import { countPasses } from "@/lib/analysis/simulate/executor-cache";
import type { Traffic } from "@/lib/analysis/simulate/traffic";
import type { WorkloadSums } from "@/lib/analysis/simulate/workload-sums";
import { type Finding, MIN_CALLS, type Rule } from "./rule";
import { useBatches } from "./rules/batches";
import { advisorCaching } from "./rules/caching";
import { limitCalls, raiseMaxUses } from "./rules/call-count";
import { executorCaching, mendPrefix } from "./rules/executor-cache";
import { capacityFailures, otherFailures } from "./rules/failures";
import { askForBrevity, raiseCap, setCap } from "./rules/length";
import { advisorAloneIsCheaper, cheaperAdvisor, cheaperExecutor, selfAdvising } from "./rules/models";
import { seldomConsulted, subagentAdvice } from "./rules/prompting";
import type { Scored } from "./scored";
import { spanOf, type Workload, workloadOf } from "./workloads";

/** Each free win is replayed on top of those before it, so their savings add up. Each trade-off comes on top of all. */
const RULES: Rule[] = [
  otherFailures,
  capacityFailures,
  mendPrefix,
  executorCaching("main"),
  executorCaching("subagent"),
  advisorCaching,
  useBatches,
  setCap,
  raiseCap,
  askForBrevity,
  limitCalls,
  raiseMaxUses,
  selfAdvising,
  cheaperAdvisor,
  advisorAloneIsCheaper,
  cheaperExecutor,
  seldomConsulted,
  subagentAdvice,
];

export interface Step extends Finding {
  type: Rule["type"];
  /** Only a trade-off has it. */
  scored?: Scored;
  span: ReturnType<typeof spanOf>;
}

export interface Plan {
  /** As it runs today. */
  workload: Workload;
  hasEnough: boolean;
  steps: Step[];
}

function hasEnough({ priced, passes }: Workload, needs: Rule["needs"]): boolean {
  if (!needs) return true;
  return (needs === "calls" ? priced.rows : countPasses(passes.passes, "passes")) >= MIN_CALLS;
}

export function planFor(sums: WorkloadSums, traffic: Traffic): Plan {
  const today = workloadOf(sums, traffic, {});
  const steps: Step[] = [];
  let workload = today;
  for (const rule of RULES) {
    const applies = rule.sources.includes(today.team.source) && hasEnough(today, rule.needs);
    const finding = applies ? rule.check(workload) : undefined;
    if (!finding) continue;
    steps.push({ ...finding, type: rule.type, span: spanOf(finding.basis, sums, traffic) });
    if (finding.tuning) workload = workloadOf(sums, traffic, workload.whole.with(finding.tuning).tuning);
  }
  return { workload: today, hasEnough: hasEnough(today, "calls") || hasEnough(today, "passes"), steps };
}
