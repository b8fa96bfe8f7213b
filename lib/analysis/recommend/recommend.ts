import { createHash } from "node:crypto";
import type { Traffic } from "@/lib/analysis/simulate/traffic";
import { modelsName, type WorkloadId, workloadName } from "@/lib/analysis/simulate/workload";
import { isoTime } from "@/lib/calendar";
import { ascending, countOf, groupBy } from "@/lib/collections";
import { counted, dollars } from "@/lib/format";
import { divide, type Money, parseUsd, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { type Plan, planFor, type Step } from "./plan";
import { jsonChange, MIN_CALLS } from "./rule";
import { type TradeOffScorer, withScores } from "./scored";
import { MONTH_DAYS } from "./workloads";

const CENT = parseUsd("0.01");
const CONFIDENT_FROM = { medium: 30, high: 100 };
const TYPE_ORDER = ["free_win", "fault", "trade_off"];

/** More calls say nothing of what a trade-off does to quality, so only scores give it any confidence. */
function confidenceIn({ type, observations, isUncertain, scored }: Step): "low" | "medium" | "high" {
  if (type === "trade_off") return scored?.result === "better" || scored?.result === "held" ? "medium" : "low";
  if (observations < CONFIDENT_FROM[isUncertain ? "high" : "medium"]) return "low";
  return isUncertain || observations < CONFIDENT_FROM.high ? "medium" : "high";
}

/** A projection is kept to whole cents, so that the plans on a page add up to its headline. */
function perMonth({ saving, span }: Step, end: 0 | 1): Money | null {
  if (!saving || !span) return null;
  const amount = divide(saving[end] * BigInt(MONTH_DAYS), span.days);
  return amount > -CENT && amount < CENT ? amount : ((amount + (amount > 0n ? CENT : -CENT) / 2n) / CENT) * CENT;
}

/** Twice the middle of the range. What saves nothing, such as a fix for cut-off advice, comes after what does. */
function rankOf(step: Step): Money {
  const [low, high] = [perMonth(step, 0) ?? step.saving?.[0] ?? 0n, perMonth(step, 1) ?? step.saving?.[1] ?? 0n];
  return high > 0n ? low + high : 0n;
}

const planId = ({ filter }: WorkloadId) =>
  createHash("sha256").update(JSON.stringify(filter)).digest("hex").slice(0, 10);

const stepId = (workload: WorkloadId, { kind, setting }: Step) =>
  `${planId(workload)}-${kind}${setting?.name === "subagent_cache_ttl" ? "-subagents" : ""}`;

/** The recommendation that a link names, worked out again for its workload alone. */
export function findStep(traffic: Traffic, id: string) {
  const sums = traffic.workloads.find((one) => !one.isReplaced && id.startsWith(planId(one.id)));
  const step = sums && planFor(sums, traffic).steps.find((one) => stepId(sums.id, one) === id);
  return sums && step && { workload: sums.id, step };
}

function describeStep(workload: WorkloadId, step: Step) {
  return {
    id: stepId(workload, step),
    plan: planId(workload),
    kind: step.kind,
    type: step.type,
    title: step.title,
    workload: workloadName(workload),
    filter: workload.filter,
    setting: step.setting?.name ?? null,
    from: step.setting?.from ?? null,
    to: step.setting?.to ?? null,
    evidence: step.evidence,
    evidence_outcome: step.outcome ?? null,
    saving_low_usd: usdOrNull(step.saving?.[0] ?? null),
    saving_high_usd: usdOrNull(step.saving?.[1] ?? null),
    days: step.span?.days ?? null,
    since: isoTime(step.span?.since ?? null),
    monthly_saving_low_usd: usdOrNull(perMonth(step, 0)),
    monthly_saving_high_usd: usdOrNull(perMonth(step, 1)),
    confidence: confidenceIn(step),
    risk: step.risk,
    quality: step.scored?.result ?? null,
    quality_evidence: step.scored?.text ?? null,
    score_name: step.scored?.scoreName ?? null,
    change_where: step.change.where,
    change: step.change.text,
    simulator: step.simulator?.[0] ?? null,
    simulator_options: step.simulator?.[1] ?? null,
  };
}

const freeWins = (plan: Plan) => plan.steps.filter((step) => step.type === "free_win");

/** The month's saving is null where the logs are undated, and so cover no known length of time. */
function savingOf(steps: Step[]) {
  const saving = steps.filter((step) => step.saving);
  return {
    period: sumMoney(saving, (step) => step.saving?.[0] ?? null),
    month:
      saving.length > 0 && saving.every((step) => !step.span) ? null : sumMoney(saving, (step) => perMonth(step, 0)),
  };
}

function describePlan(plan: Plan) {
  const { workload, steps } = plan;
  const { period, month } = savingOf(freeWins(plan));
  const changes = groupBy(
    freeWins(plan).map((step) => step.change),
    (change) => change.where,
  );
  return {
    id: planId(workload),
    workload: workloadName(workload),
    team: workload.team.name,
    models: modelsName(workload),
    executor_model: workload.executor,
    advisor_model: workload.advisor,
    filter: workload.filter,
    saving_usd: usd(period),
    monthly_saving_usd: usdOrNull(month),
    faults: countOf(steps, (step) => step.type === "fault"),
    free_wins: freeWins(plan).length,
    trade_offs: countOf(steps, (step) => step.type === "trade_off"),
    definition: [...changes].map(([where, same]) => ({
      where,
      text: same[0].json ? jsonChange(where, Object.assign({}, ...same.map((one) => one.json))).text : same[0].text,
    })),
  };
}

function verdictOn(plans: Plan[], gaps: string | undefined): string {
  const steps = plans.flatMap((plan) => plan.steps.map((step) => ({ ...step, team: plan.workload.team.name })));
  const [wins, faults, tradeOffs] = TYPE_ORDER.map((type) => steps.filter((step) => step.type === type));
  const sentences: string[] = [];
  const { period, month } = savingOf(wins ?? []);
  if (period > 0n) {
    const amount = month === null ? `${dollars(usd(period))} on these undated logs` : `${dollars(usd(month))} a month`;
    const workloads = countOf(plans, (plan) => freeWins(plan).length > 0);
    sentences.push(`You could save ${amount} in ${counted(workloads, "workload")}, without changing any answer.`);
  } else if (tradeOffs?.length) {
    sentences.push(`There is no free saving here, but ${counted(tradeOffs.length, "trade-off")} to try.`);
  } else if (wins?.length) sentences.push(`There is no saving here, but ${counted(wins.length, "setting")} to tidy.`);
  const [worst] = faults?.toSorted(byRank) ?? [];
  if (worst?.isUrgent) sentences.unshift(`Advisor calls are failing in ${worst.team}.`);
  else if (worst) sentences.push(`Some of ${worst.team}'s advisor calls fail.`);
  if (sentences.length > 0) return sentences.join(" ");
  if (gaps) return `Cannot judge this traffic: ${gaps} could hide a saving or a fault.`;
  return plans.some((plan) => plan.hasEnough)
    ? "Nothing to change: this traffic shows no saving and no fault."
    : `Too few requests to advise on: a workload needs ${MIN_CALLS} with a known cost under today's settings.`;
}

const byRank = (a: Step, b: Step) =>
  Number(b.isUrgent ?? false) - Number(a.isUrgent ?? false) ||
  TYPE_ORDER.indexOf(a.type) - TYPE_ORDER.indexOf(b.type) ||
  ascending(rankOf(b), rankOf(a)) ||
  b.observations - a.observations;

/** `gaps` names what the traffic's total cannot know, if anything. */
export function recommend(traffic: Traffic, gaps: string | undefined, scorer?: TradeOffScorer) {
  const plans = traffic.workloads
    .filter((sums) => !sums.isReplaced)
    .map((sums) => withScores(planFor(sums, traffic), scorer))
    .sort((a, b) => ascending(workloadName(a.workload), workloadName(b.workload)));
  const isUrgent = (plan: Plan) => Number(plan.steps.some((step) => step.isUrgent));
  const advised = plans
    .filter((plan) => plan.steps.length > 0)
    .map((plan) => ({ plan, free: sumMoney(freeWins(plan), rankOf), all: sumMoney(plan.steps, rankOf) }))
    .sort((a, b) => isUrgent(b.plan) - isUrgent(a.plan) || ascending(b.free, a.free) || ascending(b.all, a.all));
  const { period, month } = savingOf(plans.flatMap(freeWins));
  return {
    verdict: verdictOn(plans, gaps),
    saving_usd: usd(period),
    monthly_saving_usd: usdOrNull(month),
    plans: advised.map(({ plan }) => describePlan(plan)),
    recommendations: plans
      .flatMap(({ workload, steps }) => steps.map((step) => ({ workload, step })))
      .sort((a, b) => byRank(a.step, b.step))
      .map(({ workload, step }) => describeStep(workload, step)),
    /** Trade-offs that would have been offered, had they not scored worse. */
    ruled_out: plans.flatMap(({ workload, ruledOut }) =>
      ruledOut.map(({ kind, title, scored }) => ({
        workload: workloadName(workload),
        filter: workload.team.filter,
        kind,
        title,
        quality_evidence: scored?.text ?? null,
        score_name: scored?.scoreName ?? null,
      })),
    ),
    without_recommendation: plans
      .filter((plan) => plan.steps.length === 0)
      .map(({ workload, hasEnough }) => ({
        workload: workloadName(workload),
        filter: workload.filter,
        calls: workload.priced.rows,
        reason: hasEnough ? ("nothing_to_change" as const) : ("too_few_calls" as const),
      })),
  };
}
