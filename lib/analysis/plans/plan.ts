// Thresholds only decide a step's state, such as "too_small". Its dollars come from the replay, and depend on nothing
// but its workload's requests.

import type { Group, Ran, Scenario, Workload } from "@/lib/analysis/replay";
import {
  callsIn,
  costUnder,
  countPasses,
  daysOf,
  passesIn,
  savingOf,
  sumsOf,
  workloadKey,
} from "@/lib/analysis/replay";
import { groupBy, quantile, sumOf } from "@/lib/collections";
import { CONTEXT_STEPS } from "./context-steps";
import { failures } from "./faults";
import { FREE_WINS } from "./free-wins";
import type { Finding, Rule, Scored, State, Step, TradeOffScorer } from "./step";
import { isWorthwhile, MIN_REQUESTS, settingOf } from "./step";
import { TRADE_OFFS } from "./trade-offs";
import type { Window } from "./window";
import { monthlyOf } from "./window";

const RULES = [failures, ...FREE_WINS, ...TRADE_OFFS, ...CONTEXT_STEPS];

const UNSCORED: Scored = {
  result: "unscored",
  text: "No scores show what this does to success. Run it beside today's setup, and score both.",
  scoreName: null,
};

export interface Circumstances {
  window: Window;
  /** The ids of the steps that an admin has set aside. */
  setAside?: { has(id: string): boolean };
  scorer?: TradeOffScorer;
}

/**
 * Nine in ten of the requests, and at least ten, ran that value on the last whole day on which any ran. The rest are
 * also held to a tenth of a usual day, since a burst of healthy traffic would otherwise hide a fault that goes on.
 */
function isDone(groups: Group[], name: keyof Ran, to: unknown, { today }: Window) {
  const known = groups.filter(({ ran }) => ran[name] !== undefined);
  const requestsOn = (day: string, some = known) => sumOf(some, ({ rowsByDay }) => rowsByDay.get(day) ?? 0);
  const days = daysOf(groups).filter((one) => one < today);
  const last = days.at(-1) ?? "";
  const [all, ran] = [
    requestsOn(last),
    requestsOn(
      last,
      known.filter((group) => group.ran[name] === to),
    ),
  ];
  const usual =
    quantile(
      days.map((day) => requestsOn(day)),
      0.5,
    ) ?? 0;
  return ran >= MIN_REQUESTS && 10 * (all - ran) <= Math.min(all, usual);
}

/** A saving is set against the requests that it would change, so that traffic which needs no change does not shrink it. */
function isTooSmall(step: Omit<Step, "state">): boolean {
  const [name, to] = settingOf(step) ?? [];
  const { saving, workload, base, type, observations } = step;
  if (!saving || !name || step.calls) return false;
  const changed = workload.groups.filter(({ ran }) => name in ran && ran[name as keyof Ran] !== to);
  const affected =
    changed.length > 0
      ? changed
      : name === "alone" || name === "compact_at"
        ? workload.groups
        : callsIn(workload.groups);
  const requests = countPasses(affected) + sumsOf(callsIn(affected)).priced().rows;
  if (type === "free_win" && (requests < MIN_REQUESTS || observations < 2)) return true;
  return !isWorthwhile(saving[1], costUnder(affected, base)[0]);
}

function stepsOf(
  workload: Workload,
  ofOwner: Group[],
  { window, setAside, scorer }: Circumstances,
  rules: Rule[],
): Step[] {
  const { groups, id } = workload;
  const steps: Step[] = [];
  let base: Scenario = {};

  function stateOf(step: Omit<Step, "state">): State {
    const [name, to] = settingOf(step) ?? [];
    // A change of model moves traffic to another workload, so it is looked for in all of the owner's workloads.
    const judged = name === "executor" || name === "advisor" ? ofOwner : groups;
    if (name && isDone(judged, name as keyof Ran, to, window)) return "done";
    if (setAside?.has(step.id)) return "set_aside";
    if (step.scored?.result === "worse") return "ruled_out";
    return isTooSmall(step) ? "too_small" : "open";
  }

  function add({ type, isGuess }: Rule, finding: Finding) {
    const { settings, kind, calls, saving: estimate } = finding;
    const savingIn = (some: Group[]) => estimate ?? savingOf(some, settings ?? {}, base);
    const isPriced = Boolean(estimate ?? settings) && sumsOf(calls ? callsIn(groups) : groups).cost() > 0n;
    const step = {
      ...{ ...finding, type, isGuess, workload, base },
      id: [
        workloadKey(id),
        kind,
        settings?.subagent_cache && "subagents",
        kind === "failing_calls" && calls?.error_code,
      ]
        .filter(Boolean)
        .join("-"),
      saving: isPriced ? savingIn(groups) : undefined,
      monthly: isPriced ? monthlyOf(groups, window, savingIn) : undefined,
      scored: type === "trade_off" ? (scorer?.(workload, finding) ?? UNSCORED) : undefined,
    };
    steps.push({ ...step, state: stateOf(step) });
    if (type === "free_win" && !isGuess) base = { ...base, ...settings };
  }

  for (const rule of rules.filter(({ sources }) => sources.includes(id.owner.source))) {
    const found = rule.find({ ...workload, calls: callsIn(groups), passes: passesIn(groups), base });
    for (const finding of [found ?? []].flat()) add(rule, finding);
  }
  return steps;
}

/** Every step of some workloads, each workload's in the order of their replay. */
export const plan = (workloads: Workload[], circumstances: Circumstances, rules = RULES): Step[] =>
  [...groupBy(workloads, ({ id }) => id.owner).values()].flatMap((own) => {
    const ofOwner = own.flatMap(({ groups }) => groups);
    return own.flatMap((workload) => stepsOf(workload, ofOwner, circumstances, rules));
  });
