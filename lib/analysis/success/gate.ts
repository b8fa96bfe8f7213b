import { ratio } from "@/lib/collections";
import { count, counted, dollars, percent } from "@/lib/format";
import type { Total } from "@/lib/query/spend";
import { openGaps } from "@/lib/query/spend";
import { average, type Money, parseUsd, shareOf, usd, usdOrNull } from "@/lib/usage/pricing/money";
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
  /** What could not be read of the logs and scores, such as "2 lines that could not be read". */
  unread: string[];
}

const SIDE_NAMES = { baseline: "The baseline's logs", current: "The new logs" };
const HUNDRED = parseUsd("100");

/** Two sides that differ by more than this in their share of something are not measured alike. */
const LARGEST_IMBALANCE = 0.1;

/** A cost that is only partly known could hide any rise. */
function faultsIn({ total, conversations, unread }: CheckedLogs, name: string): string[] {
  return [
    conversations === 0 && `${name} hold no response.`,
    ...unread.map((what) => `${name} or their scores have ${what}.`),
    ...openGaps(total).map(({ what, why }) => `${name} have ${what}: ${why}`),
  ].filter((fault) => fault !== false);
}

function notesOn({ total, unnamed }: CheckedLogs, name: string): string[] {
  return [
    unnamed > 0 && `${name} have ${counted(unnamed, "response")} with no conversation, and each counts as one.`,
    ...total.gaps.map(
      ({ kind, what, why, most_usd }) => most_usd === "0" && kind !== "undated" && `${name}: ${what}: ${why}`,
    ),
  ].filter((note) => note !== false);
}

/** A response with no conversation counts as a whole one, which makes its side look cheap. */
function imbalanceOfNames(logs: Record<Side, CheckedLogs>): string[] {
  const [was = 0, now = 0] = SIDES.map((side) => ratio(logs[side].unnamed, logs[side].total.responses) ?? 0);
  if (Math.abs(now - was) <= LARGEST_IMBALANCE || SIDES.some((side) => logs[side].conversations === 0)) return [];
  const [less, more] = now > was ? ["the new logs", "the baseline's"] : ["the baseline's logs", "the new ones"];
  return [
    `More responses have no conversation in ${less} than in ${more}, so their costs per conversation cannot be compared. Log conversation_id on both sides.`,
  ];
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
  if (!trial) failures.push(...imbalanceOfNames(logs));
  const notes = SIDES.flatMap((side) => notesOn(logs[side], SIDE_NAMES[side]));
  const [was, now] = SIDES.map((side) => trial?.find(side));
  for (const side of trial ? SIDES : []) {
    const unscored = logs[side].conversations - (trial?.find(side)?.scores.count ?? 0);
    const arm = trial?.find(side);
    if (arm) arm.unscored = unscored;
    if (unscored === 0) continue;
    if (arm && unscored > LARGEST_IMBALANCE * logs[side].conversations)
      failures.push(
        `${SIDE_NAMES[side]} have no score for ${count(unscored)} of their ${counted(logs[side].conversations, "conversation")}, which could hide any fall in success.`,
      );
    else if (arm)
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
  // Spend that counts twice in the baseline would hide a rise. Where all of it is marked, no other log is there to repeat.
  const [baselineCost, baselineCount] = costOf("baseline");
  const repeated = parseUsd(logs.baseline.total.cost_low_usd) > 0n ? parseUsd(logs.baseline.total.may_repeat_usd) : 0n;
  if (
    rise &&
    !rise.isTooHigh &&
    repeated > 0n &&
    riseOf([baselineCost - repeated, baselineCount], costOf("current"), limit).isTooHigh
  )
    failures.push(`${dollars(usd(repeated))} of the baseline may count twice, which could hide a rise past the limit.`);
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
