// Steps as an answer: cards, their order and the headline.

import type { Range, Scenario, Workload, WorkloadId } from "@/lib/analysis/replay";
import {
  callsIn,
  countPasses,
  modelsName,
  sumsOf,
  wholeFilterOf,
  workloadKey,
  workloadName,
} from "@/lib/analysis/replay";
import { ascending, countOf, groupBy } from "@/lib/collections";
import { counted, dollars, sentences } from "@/lib/format";
import { hidesCost } from "@/lib/query/gaps";
import type { Money } from "@/lib/usage/pricing/money";
import { sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { changesFor, definitionOf } from "./changes-to-copy";
import type { Step } from "./step";
import { MIN_REQUESTS, settingOf } from "./step";
import { LEAST_DAYS } from "./window";
import { effectOf } from "./wording";

const CONFIDENT_FROM = { medium: 30, high: 100 };

/** For each setting: its name in the answer, and the command that replays it alone. */
const SETTINGS: Partial<
  Record<
    keyof Scenario,
    [name: string | null, simulator: "cache" | "caching" | "cap" | "uses" | "models" | "compaction"]
  >
> = {
  mended: [null, "cache"],
  executor_cache: ["executor_cache_ttl", "cache"],
  subagent_cache: ["subagent_cache_ttl", "cache"],
  caching: ["advisor_caching", "caching"],
  max_tokens: ["max_tokens", "cap"],
  max_uses: ["max_uses", "uses"],
  per_conversation: ["calls_per_conversation", "uses"],
  executor: ["executor_model", "models"],
  advisor: ["advisor_model", "models"],
  batch: ["batch", "models"],
  compact_at: ["compact_at_tokens", "compaction"],
};

/** More calls say nothing of what a trade-off does to quality, so only scores give it any confidence. */
function confidenceIn({ type, observations, isUncertain, scored }: Step): "low" | "medium" | "high" {
  if (type === "trade_off") return scored?.result === "better" || scored?.result === "held" ? "medium" : "low";
  if (observations < CONFIDENT_FROM[isUncertain ? "high" : "medium"]) return "low";
  return isUncertain || observations < CONFIDENT_FROM.high ? "medium" : "high";
}

export const savingFields = (saving: Range | undefined, monthly?: Range) => ({
  saving_low_usd: usdOrNull(saving?.[0] ?? null),
  saving_high_usd: usdOrNull(saving?.[1] ?? null),
  monthly_saving_low_usd: usdOrNull(monthly?.[0] ?? null),
  monthly_saving_high_usd: usdOrNull(monthly?.[1] ?? null),
});

const changesOf = ({ change, settings = {}, workload: { id } }: Step) =>
  change ? [change] : changesFor(settings, id.owner.source, id.advisor);

function settingFields(step: Step) {
  const [name, to] = settingOf(step) ?? [];
  const { executor, advisor } = step.workload.id;
  if (to === "executor")
    return { setting: "advisor_model", from: advisor, to: null, simulator: null, simulator_options: null };
  if (to === "advisor")
    return {
      setting: "executor_model",
      from: executor,
      to: advisor,
      simulator: "models" as const,
      simulator_options: { advisor_alone: true },
    };
  const [setting = null, simulator = null] = (name && SETTINGS[name]) ?? [];
  const options =
    simulator === "cache"
      ? { caching: name === "mended" ? "mended" : to }
      : simulator === "compaction"
        ? { at_tokens: to }
        : step.settings;
  const isReplayed = simulator && step.kind !== "raise_max_uses";
  return {
    setting,
    from: (setting && step.from) ?? null,
    to: (setting && to) ?? null,
    simulator: isReplayed ? simulator : null,
    simulator_options: isReplayed ? (options as Record<string, string | number | boolean>) : null,
  };
}

function describeStep(step: Step, card: string, days: number, reason: string | undefined, all: WorkloadId[]) {
  const { id } = step.workload;
  const [definition, own] = [definitionOf(changesOf(step)), settingFields(step)];
  return {
    id: step.id,
    plan: card,
    kind: step.kind,
    type: step.type,
    state: step.state,
    /** A free win that may not suit the workload, and is in no headline. */
    is_guess: Boolean(step.isGuess),
    title: step.title,
    workload: workloadName(id),
    workload_id: workloadKey(id),
    filter: id.filter,
    ...own,
    /** The options under which the simulator shows this step, as the last of its settings. */
    scenario:
      step.saving && (own.simulator || step.settings?.alone)
        ? ({ ...step.base, ...step.settings } as Record<string, string | number | boolean>)
        : null,
    evidence: step.evidence,
    evidence_outcome: step.calls?.outcome ?? null,
    evidence_error_code: step.calls?.error_code ?? null,
    ...savingFields(step.saving, step.monthly),
    days: step.monthly ? days : null,
    confidence: confidenceIn(step),
    risk: step.risk,
    quality: step.scored?.result ?? null,
    quality_evidence: step.scored?.text ?? null,
    score_name: step.scored?.scoreName ?? null,
    change_where: definition[0]?.where ?? "",
    change: definition.map(({ text }) => text).join("\n"),
    set_aside_reason: (step.state === "set_aside" && reason) || null,
    /** The report that shows the evidence, and the filter to give it. */
    evidence_report: step.report ?? null,
    evidence_filter: wholeFilterOf(id, all),
  };
}

const isOpen = (step: Step) => step.state === "open";
const isSure = (step: Step) => isOpen(step) && step.type === "free_win" && !step.isGuess;

/** The month is null where no step has a monthly figure. */
function sumOfSteps(steps: Step[]) {
  const sumOfEnd = (of: "saving" | "monthly", end: 0 | 1) => sumMoney(steps, (step) => step[of]?.[end] ?? null);
  const hasMonth = steps.length === 0 || steps.some((step) => step.monthly);
  return {
    saving: [sumOfEnd("saving", 0), sumOfEnd("saving", 1)] as Range,
    monthly: hasMonth ? ([sumOfEnd("monthly", 0), sumOfEnd("monthly", 1)] as Range) : undefined,
  };
}

/**
 * Sorts steps by the middle of their saving's range, doubled to avoid dividing. A step that saves nothing, such as a
 * fix for cut-off advice, comes after those that do.
 */
const rankOf = ({ saving: [low, high] = [0n, 0n] }: Step): Money => (high > 0n ? low + high : 0n);
const placeOf = (step: Step) =>
  step.isUrgent ? 0 : isSure(step) ? 1 : { fault: 2, free_win: 3, trade_off: 4 }[step.type];
const byRank = (a: Step, b: Step) =>
  placeOf(a) - placeOf(b) ||
  ascending(rankOf(b), rankOf(a)) ||
  b.observations - a.observations ||
  ascending(a.id, b.id);

/** Claude Code's settings are handed out to a fleet at once, so a step that several of its workloads share is one card. */
function cardsOf(steps: Step[]): Map<string, [Step, ...Step[]]> {
  const fleetKey = (step: Step) =>
    isOpen(step) &&
    step.workload.id.owner.source === "claude_code" &&
    (step.settings
      ? `fleet-${Object.entries(step.settings).flat().join("-")}`
      : step.report && `fleet-${step.title.replace(/[^\w.-]+/g, "-")}`);
  const fleets = groupBy(steps, fleetKey);
  return groupBy(steps, (step) => {
    const key = fleetKey(step);
    return key && (fleets.get(key)?.length ?? 0) > 1 ? key : workloadKey(step.workload.id);
  });
}

function describeCard(id: string, steps: [Step, ...Step[]]) {
  const { id: first } = steps[0].workload;
  const isFleet = id !== workloadKey(first);
  const [open, sure] = [steps.filter(isOpen), steps.filter(isSure)];
  const { saving, monthly } = sumOfSteps(sure);
  const rare = steps.some((step) => step.monthly) ? countOf(steps, (step) => !step.monthly) : 0;
  const fleet = `${counted(steps.length, "workload")}${rare > 0 ? ` (${rare} ran on fewer than ${LEAST_DAYS} days, and ${rare === 1 ? "is" : "are"} not in the monthly figure)` : ""}`;
  const ofFleet = isFleet ? sumOfSteps(steps) : undefined;
  return {
    id,
    is_fleet: isFleet,
    workload: isFleet ? `Claude Code: ${fleet}` : workloadName(first),
    team: isFleet ? "Claude Code" : first.owner.name,
    models: isFleet ? fleet : modelsName(first),
    executor_model: isFleet ? null : first.executor,
    advisor_model: isFleet ? null : first.advisor,
    filter: isFleet ? ["source=claude_code"] : first.filter,
    saving_usd: usd(saving[0]),
    monthly_saving_usd: usdOrNull(monthly?.[0] ?? null),
    /** For a fleet: what its one step does in all of its workloads. */
    fleet_step: ofFleet ? savingFields(ofFleet.saving, ofFleet.monthly) : null,
    faults: countOf(open, (step) => step.type === "fault"),
    free_wins: countOf(open, (step) => step.type === "free_win"),
    trade_offs: countOf(open, (step) => step.type === "trade_off"),
    definition: definitionOf(sure.flatMap(changesOf)),
  };
}

const hasEnough = ({ groups }: Workload) =>
  Math.max(countPasses(groups), sumsOf(callsIn(groups)).priced().rows) >= MIN_REQUESTS;
export const hasUnknownCost = ({ groups }: Workload) =>
  sumsOf(groups)
    .list()
    .some(({ rateClass }) => hidesCost(rateClass.kind, rateClass.rates !== null));

function sentenceOnSaving(sure: Step[], hasTradeOffs: boolean) {
  if (sure.length === 0) return hasTradeOffs && "There is no sure saving here.";
  const [regular, rare] = [sure.filter((step) => step.monthly), sure.filter((step) => !step.monthly)];
  const once = dollars(usd(sumOfSteps(rare).saving[0]));
  if (regular.length === 0)
    return `You could have saved ${once} without changing any answer. That traffic ran on fewer than ${LEAST_DAYS} days, so it has no monthly figure.`;
  const workloads = counted(new Set(regular.map(({ workload }) => workload)).size, "workload");
  const more = rare.length > 0 && `Traffic on fewer than ${LEAST_DAYS} days could have saved ${once} more.`;
  return sentences(
    `You could save ${dollars(usd(sumOfSteps(regular).monthly?.[0] ?? 0n))} a month in ${workloads}, without changing any answer.`,
    more,
  );
}

const MOST_LEADING = 2;

/** The trade-offs that would each save more than all sure free wins together, the largest first. */
function leadingTradeOffs(steps: Step[], cards: Map<string, Step[]>) {
  const [sure] = sumOfSteps(steps.filter(isSure)).saving;
  return [...cards]
    .flatMap(([card, own]) => {
      const tradeOffs = own.filter((step) => isOpen(step) && step.type === "trade_off");
      return [...groupBy(tradeOffs, (step) => step.kind).values()].map((same) => ({ card, same, ...sumOfSteps(same) }));
    })
    .filter(({ saving }) => saving[0] > sure)
    .sort((a, b) => ascending(b.saving[0], a.saving[0]) || ascending(a.same[0].id, b.same[0].id))
    .filter((one, index, all) => all.findIndex(({ same }) => same[0].kind === one.same[0].kind) === index)
    .slice(0, MOST_LEADING)
    .map(({ card, same: [{ id, title }], saving, monthly }) => ({
      id,
      plan: card,
      title,
      ...savingFields(saving, monthly),
    }));
}

/** Without a sure saving, a gap in the total could hide one. */
const isHiddenBy = (gaps: string, steps: Step[]) => gaps !== "" && !steps.some(isSure);

function verdictOn(workloads: Workload[], steps: Step[], leading: ReturnType<typeof leadingTradeOffs>, gaps: string) {
  const open = steps.filter(isOpen).sort(byRank);
  const [sure, fault] = [open.filter(isSure), open.find((step) => step.type === "fault")];
  const cutOff = open.find((step) => step.kind === "raise_cap");
  const verdict = sentences(
    fault?.isUrgent && `Advisor calls are failing in ${fault.workload.id.owner.name}.`,
    isHiddenBy(gaps, steps)
      ? `Cannot judge this traffic: ${gaps} could hide a saving or a fault.`
      : sentenceOnSaving(
          sure,
          open.some((step) => step.type !== "fault"),
        ),
    ...leading.map(
      (one, index) =>
        `${index === 0 ? "A trade-off to test" : "Another"}, “${one.title}”, ${effectOf(one)?.headline.toLowerCase()}.`,
    ),
    fault && !fault.isUrgent && `Some of ${fault.workload.id.owner.name}'s advisor calls fail.`,
    cutOff && sure.length === 0 && `Advice is being cut off in ${cutOff.workload.id.owner.name}.`,
  );
  if (verdict) return verdict;
  if (workloads.length === 0) return "Nothing ran in these days.";
  if (!workloads.some(hasEnough))
    return `Too few requests to advise on: a workload needs ${MIN_REQUESTS} with a known cost.`;
  return steps.length > 0
    ? "Nothing more to change: every step is done, too small or set aside."
    : "Nothing to change: this traffic shows no saving and no fault.";
}

/** `gaps` names what the window's total cannot know, if anything. `reasons` are those of the steps that were set aside. */
export function describePlans(
  workloads: Workload[],
  steps: Step[],
  days: number,
  gaps: string,
  reasons: Map<string, string>,
) {
  const [cards, ids] = [cardsOf(steps), workloads.map(({ id }) => id)];
  const cardOf = new Map([...cards].flatMap(([id, own]) => own.map((step) => [step, id] as const)));
  const described = (some: Step[]) =>
    some.map((step) => describeStep(step, cardOf.get(step) as string, days, reasons.get(step.id), ids));
  const weightOf = (own: Step[], counts: (step: Step) => unknown) =>
    sumMoney(own.filter(counts), (step) => (step.isUrgent ? 1n : 0n) + rankOf(step));
  const order = [(step: Step) => isOpen(step) && step.isUrgent, isSure, isOpen];
  const { saving, monthly } = sumOfSteps(steps.filter(isSure));
  const byWorkload = groupBy(steps, ({ workload }) => workload);
  const sureSaving = ({ workload }: Step) => weightOf(byWorkload.get(workload) ?? [], isSure);
  const leading = leadingTradeOffs(steps, cards);
  const advised = new Set(steps.filter(isOpen).map(({ workload }) => workload));
  return {
    verdict: verdictOn(workloads, steps, leading, gaps),
    /** False where no saving was found only because costs are unknown or requests are too few. */
    is_judged:
      saving[0] !== 0n ||
      (!isHiddenBy(gaps, steps) &&
        (advised.size > 0 || workloads.some((workload) => hasEnough(workload) && !hasUnknownCost(workload)))),
    saving_usd: usd(saving[0]),
    monthly_saving_usd: usdOrNull(monthly?.[0] ?? null),
    plans: [...cards]
      .filter(([, own]) => own.some(isOpen))
      .sort(
        ([one, a], [other, b]) =>
          order.map((counts) => ascending(weightOf(b, counts), weightOf(a, counts))).find(Boolean) ??
          ascending(one, other),
      )
      .map(([id, own]) => describeCard(id, own)),
    /** The trade-offs that would each save more than all sure free wins together. */
    leading_trade_offs: leading,
    /** The open steps. A plan's sure free wins keep the order of their replay. */
    recommendations: described(
      steps
        .filter(isOpen)
        .sort((a, b) => (isSure(a) && isSure(b) ? ascending(sureSaving(b), sureSaving(a)) : byRank(a, b))),
    ),
    /** The steps that are done, too small or set aside. */
    other_steps: described(steps.filter((step) => !isOpen(step) && step.state !== "ruled_out").sort(byRank)),
    /** Trade-offs that would have been offered, had they not scored worse. */
    ruled_out: steps
      .filter((step) => step.state === "ruled_out")
      .map(({ workload: { id }, kind, title, scored }) => ({
        workload: workloadName(id),
        filter: id.owner.filter,
        kind,
        title,
        quality_evidence: scored?.text ?? null,
        score_name: scored?.scoreName ?? null,
      }))
      .sort((a, b) => ascending(a.workload, b.workload) || ascending(a.kind, b.kind)),
    without_recommendation: workloads
      .filter((workload) => !advised.has(workload))
      .map((workload) => ({
        workload: workloadName(workload.id),
        workload_id: workloadKey(workload.id),
        filter: workload.id.filter,
        calls: sumsOf(callsIn(workload.groups)).priced().rows,
        reason: hasUnknownCost(workload)
          ? ("cannot_judge" as const)
          : hasEnough(workload)
            ? ("nothing_to_change" as const)
            : ("too_few_calls" as const),
      }))
      .sort((a, b) => ascending(a.workload, b.workload)),
  };
}
