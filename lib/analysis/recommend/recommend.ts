import type { Traffic } from "@/lib/analysis/simulate/traffic";
import type { WorkloadId } from "@/lib/analysis/simulate/workload";
import { ascending } from "@/lib/collections";
import { counted, pairName } from "@/lib/format";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { type Finding, MIN_CALLS, type Rule } from "./rule";
import { changeTtl, disableCaching, enableCaching, steadyCaching } from "./rules/caching";
import { limitCalls, raiseMaxUses, seldomConsulted, subagentAdvice } from "./rules/call-count";
import { capacityFailures } from "./rules/capacity";
import { askForBrevity, raiseCap, setCap } from "./rules/length";
import { advisorAloneIsCheaper, cheaperAdvisor, selfAdvising } from "./rules/models";
import { workloadsOf } from "./workloads";

const RULES: Rule[] = [
  enableCaching,
  changeTtl,
  disableCaching,
  steadyCaching,
  setCap,
  raiseCap,
  askForBrevity,
  limitCalls,
  raiseMaxUses,
  selfAdvising,
  cheaperAdvisor,
  advisorAloneIsCheaper,
  seldomConsulted,
  capacityFailures,
  subagentAdvice,
];

const CONFIDENT_FROM = { medium: 30, high: 100 };

function confidenceIn({ observations, isUncertain }: Finding): "low" | "medium" | "high" {
  if (observations < CONFIDENT_FROM.medium || (isUncertain && observations < CONFIDENT_FROM.high)) return "low";
  return isUncertain || observations < CONFIDENT_FROM.high ? "medium" : "high";
}

/** Twice the middle of the range. What saves nothing, such as a fix for cut-off advice, comes after what does. */
const rankOf = ({ saving }: Finding) => (saving && saving[1] > 0n ? saving[0] + saving[1] : 0n);

const nameOf = ({ team, executor, advisor }: WorkloadId) => `${team.name}: ${pairName(executor, advisor)}`;

export function recommend(traffic: Traffic) {
  const workloads = workloadsOf(traffic);
  const findings = workloads.flatMap((workload) =>
    RULES.filter(
      (rule) => rule.sources.includes(workload.team.source) && (rule.needsNoCalls || workload.priced.rows >= MIN_CALLS),
    )
      .flatMap((rule) => rule.check(workload) ?? [])
      .map((finding) => ({ workload, finding })),
  );
  findings.sort(
    (a, b) =>
      ascending(rankOf(b.finding), rankOf(a.finding)) ||
      b.finding.observations - a.finding.observations ||
      ascending(nameOf(a.workload), nameOf(b.workload)),
  );
  const advised = new Set(findings.map((found) => found.workload));
  const quiet = workloads
    .filter((workload) => !advised.has(workload))
    .map((workload) => ({
      workload: nameOf(workload),
      filter: workload.filter,
      calls: workload.priced.rows,
      reason: workload.priced.rows < MIN_CALLS ? "too_few_calls" : "nothing_to_change",
    }));

  let verdict = `${counted(findings.length, "change")} worth making, by the dollars at stake.`;
  if (findings.length === 0 && quiet.some(({ calls }) => calls >= MIN_CALLS))
    verdict = "Nothing to change: no rule finds a saving or a fault in this traffic.";
  else if (findings.length === 0)
    verdict = `Too few advisor calls to advise on: a workload needs ${MIN_CALLS} priced calls.`;
  return {
    verdict,
    recommendations: findings.map(({ workload, finding }) => ({
      kind: finding.kind,
      title: finding.title,
      workload: nameOf(workload),
      filter: workload.filter,
      evidence: finding.evidence,
      evidence_outcome: finding.outcome ?? null,
      saving_low_usd: usdOrNull(finding.saving?.[0] ?? null),
      saving_high_usd: usdOrNull(finding.saving?.[1] ?? null),
      confidence: confidenceIn(finding),
      risk: finding.risk,
      change_where: finding.change.where,
      change: finding.change.text,
    })),
    without_recommendation: quiet,
  };
}
