import { counted, percent } from "@/lib/format";
import { gapsIn } from "@/lib/query/gaps";
import type { Total } from "@/lib/query/tally";
import { average, type Money, parseUsd, shareOf, usdOrNull } from "@/lib/usage/pricing/money";
import { describeArm, describeDifference } from "./figures";
import { judge } from "./statistics";
import type { Trial } from "./trial";
import { sizeOfDifference } from "./wording";

export const SIDES = ["baseline", "current"] as const;
export type Side = (typeof SIDES)[number];

/** What one set of logs came to. */
export interface CheckedLogs {
  total: Total;
  conversations: number;
  /** Conversations that are one response each, since the logs name none. */
  unnamed: number;
  /** Lines of logs and rows of scores. */
  rejected: number;
}

const SIDE_NAMES = { baseline: "The baseline's logs", current: "The new logs" };
const HUNDRED = parseUsd("100");

/** A cost that is only partly known could hide any rise. */
function faultsIn({ total, conversations, rejected }: CheckedLogs, name: string): string[] {
  return [
    conversations === 0 && `${name} hold no response.`,
    rejected > 0 && `${name} or their scores have ${counted(rejected, "line")} that could not be read.`,
    ...gapsIn(total).map(
      ({ kind, what, why }) => /^un(?:priced|metered)$/.test(kind) && `${name} have ${what}: ${why}`,
    ),
  ].filter((fault) => fault !== false);
}

function notesOn({ total, unnamed }: CheckedLogs, name: string): string[] {
  return [
    unnamed > 0 && `${name} have ${counted(unnamed, "response")} with no conversation, and each counts as one.`,
    ...gapsIn(total).map(
      ({ kind, what, why }) => /^(?:unfinished|may_repeat)$/.test(kind) && `${name}: ${what}: ${why}`,
    ),
  ].filter((note) => note !== false);
}

/** Takes two costs as fractions, and compares them exactly. What divides by zero is infinite. */
function riseOf([was, wasOver]: [Money, bigint], [now, nowOver]: [Money, bigint], limit: string) {
  const [before, after] = [was * nowOver, now * wasOver];
  return {
    increase: wasOver === 0n ? null : shareOf(after - before, before),
    isTooHigh: nowOver === 0n || after * HUNDRED > before * (HUNDRED + parseUsd(limit)),
  };
}

/** Judges new logs against a baseline. `trial` holds the scores of each side, where some were given. */
export function judgeCheck(logs: Record<Side, CheckedLogs>, limit: string, trial?: Trial<Side>) {
  const failures = SIDES.flatMap((side) => faultsIn(logs[side], SIDE_NAMES[side]));
  const notes = SIDES.flatMap((side) => notesOn(logs[side], SIDE_NAMES[side]));
  const [was, now] = SIDES.map((side) => trial?.find(side));
  for (const side of trial ? SIDES : []) {
    const unscored = logs[side].conversations - (trial?.find(side)?.scores.count ?? 0);
    const arm = trial?.find(side);
    if (arm) arm.unscored = unscored;
    if (unscored === 0) continue;
    if (arm)
      notes.push(
        `${SIDE_NAMES[side]} have ${counted(unscored, "conversation")} with no score, left out of the cost per success.`,
      );
    else failures.push(`${SIDE_NAMES[side]} match no score. Check conversation_id and the score's name.`);
  }

  const measure = trial ? ("cost_per_success" as const) : ("cost_per_conversation" as const);
  const costOf = (side: Side): [Money, bigint] =>
    trial?.find(side)?.exactCostPerSuccess ?? [parseUsd(logs[side].total.cost_usd), BigInt(logs[side].conversations)];
  const rise = failures.length === 0 ? riseOf(costOf("baseline"), costOf("current"), limit) : undefined;
  const onCost = rise && sentenceOnCost(trial ? "Cost per success" : "Cost per conversation", rise, limit);
  if (rise?.isTooHigh)
    failures.push(now?.costPerSuccess === null ? "No task succeeded in the new logs." : (onCost as string));
  const [success] = trial && was && now ? judge([trial.contrast(now, was)]) : [];
  if (success?.verdict === "worse") failures.push(`Success fell by ${sizeOfDifference(success)}.`);

  function describe(side: Side) {
    const { total, conversations } = logs[side];
    const arm = trial?.find(side);
    const cost =
      total.responses > total.unpriced_responses || parseUsd(total.cost_usd) > 0n ? parseUsd(total.cost_usd) : null;
    return {
      conversations,
      cost_usd: usdOrNull(cost),
      cost_per_conversation_usd: usdOrNull(cost === null ? null : average(cost, conversations)),
      advisor_calls: total.advisor_calls,
      scored: arm ? describeArm(arm) : null,
    };
  }
  return {
    passed: failures.length === 0,
    verdict: failures.length > 0 ? failures.join(" ") : (onCost as string),
    failures,
    notes,
    measure,
    increase: rise?.increase ?? null,
    max_increase_percent: limit,
    baseline: describe("baseline"),
    current: describe("current"),
    success: success ? describeDifference(success) : null,
  };
}

export type Check = ReturnType<typeof judgeCheck>;

function sentenceOnCost(what: string, { increase, isTooHigh }: ReturnType<typeof riseOf>, limit: string) {
  if (increase === null) return isTooHigh ? `${what} rose from nothing.` : `${what} has no baseline to rise from.`;
  if (increase <= 0 && !isTooHigh)
    return increase === 0 ? `${what} is unchanged.` : `${what} fell by ${percent(-increase)}.`;
  // With two decimals, so that a rise just past the limit does not read as the limit itself.
  return `${what} rose by ${Number((increase * 100).toFixed(2))}%, ${isTooHigh ? "past" : "within"} the limit of ${limit}%.`;
}
