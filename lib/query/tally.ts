import { ascending, groupBy, ratio, sumOf } from "@/lib/collections";
import { type Money, shareOf, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { isUnmetered, mayRepeatAnyLog, type Outcome, type RowKind } from "@/lib/usage/row";
import { addTokens, noTokens, promptOf, type Tokens, writesOf } from "@/lib/usage/tokens";
import type { Entry } from "./entries";

/** A priced row, or a sum of `rows` like it. */
export interface Tallied {
  kind: RowKind;
  tokens: Tokens;
  cost: Money | null;
  rows?: number;
}

export interface Tally {
  /** Null where nothing is priced. */
  cost: Money | null;
  advisorCost: Money;
  executorCost: Money;
  tokens: Tokens;
  unpricedTokens: number;
  pricedCalls: number;
  unpricedCalls: number;
  calls: number;
  outcomes: Record<Outcome, number>;
  unmetered: number;
  /** Responses that a sender could not deliver. */
  lost: number;
  mayRepeat: Money;
  /** What clients reported as a cost, with no tokens behind it. */
  reported: Money;
  /** Some response came by a way that leaves the advisor's cost out. */
  dropsAdvisor: boolean;
}

export function tally(items: Iterable<Tallied>): Tally {
  const outcomes = { answered: 0, truncated: 0, failed: 0, unanswered: 0, unknown: 0 };
  const sum: Tally = {
    cost: null,
    advisorCost: 0n,
    executorCost: 0n,
    tokens: noTokens(),
    unpricedTokens: 0,
    pricedCalls: 0,
    unpricedCalls: 0,
    calls: 0,
    outcomes,
    unmetered: 0,
    lost: 0,
    mayRepeat: 0n,
    reported: 0n,
    dropsAdvisor: false,
  };
  for (const { kind, tokens, cost, rows = 1 } of items) {
    addTokens(sum.tokens, tokens);
    if (cost === null) sum.unpricedTokens += promptOf(tokens) + tokens.output;
    else {
      sum.cost = (sum.cost ?? 0n) + cost;
      if (kind.role === "advisor") sum.advisorCost += cost;
      else if (kind.role === "executor") sum.executorCost += cost;
    }
    if (kind.lost) sum.lost += kind.lost * rows;
    if (mayRepeatAnyLog(kind)) sum.mayRepeat += cost ?? 0n;
    if (kind.reported) sum.reported += cost ?? 0n;
    if (kind.opens?.dropsAdvisor) sum.dropsAdvisor = true;
    if (isUnmetered(kind)) sum.unmetered += rows;
    if (!kind.outcome) continue;
    sum.calls += rows;
    outcomes[kind.outcome] += rows;
    if (cost !== null) sum.pricedCalls += rows;
    else if (!kind.tokenless) sum.unpricedCalls += rows;
  }
  return sum;
}

/** Groups by several values at once, dearest group first. */
export function tallyBy<Item extends Tallied, const Key extends (string | number | null)[]>(
  items: Item[],
  keyOf: (item: Item) => Key,
) {
  return [...groupBy(items, (item) => JSON.stringify(keyOf(item)))]
    .map(([text, group]) => ({ text, key: keyOf(group[0]), items: group, sum: tally(group) }))
    .sort((a, b) => ascending(b.sum.cost ?? -1n, a.sum.cost ?? -1n) || ascending(a.text, b.text));
}

/** Absent, not 0%, where no call has a known ending. */
export const truncationRate = ({ outcomes }: Tally) =>
  ratio(outcomes.truncated, outcomes.truncated + outcomes.answered);

export const tokenFields = (tokens: Tokens) => ({
  input_tokens: tokens.input,
  cache_read_tokens: tokens.cache_read,
  cache_write_tokens: writesOf(tokens),
  output_tokens: tokens.output,
});

/** The split between executor and advisor. An advisor whose every call lacks a cost is unknown, not free. */
export function splitFields(sum: Tally) {
  const mayHideAdvisor = sum.unpricedCalls + sum.unmetered > 0 || sum.dropsAdvisor || sum.reported > 0n;
  const isAdvisorUnknown = sum.advisorCost === 0n && mayHideAdvisor;
  const isExecutorUnknown = sum.executorCost === 0n && sum.unpricedTokens > 0;
  return {
    cost_usd: usdOrNull(sum.cost),
    executor_usd: isExecutorUnknown ? null : usd(sum.executorCost),
    advisor_usd: isAdvisorUnknown ? null : usd(sum.advisorCost),
    other_usd: usd((sum.cost ?? 0n) - sum.executorCost - sum.advisorCost),
    advisor_share: isAdvisorUnknown || isExecutorUnknown ? null : shareOf(sum.advisorCost, sum.cost ?? 0n),
    advisor_calls: sum.calls,
  };
}

/** The executor's cache: the share of its prompts that was read from it, and what the misses cost beyond a read. */
export function cacheFields(entries: Entry[]) {
  const passes = entries.filter((entry) => entry.kind.role === "executor");
  const misses = passes.filter((entry) => entry.kind.miss);
  const { tokens } = tally(passes);
  const isUnknown = misses.length > 0 && misses.every((entry) => entry.wasted === null);
  return {
    hit_rate: ratio(tokens.cache_read, promptOf(tokens)),
    misses: sumOf(misses, (entry) => entry.rows),
    wasted_usd: isUnknown ? null : usd(sumMoney(misses, (entry) => entry.wasted)),
  };
}

/** A row's change. It is unknown where a side is missing, or has traffic and no known cost. */
export function changeFields(before: Tally | undefined, after: Tally | undefined) {
  const [from, to] = [before, after].map((sum) =>
    !sum || (sum.cost === null && sum.unpricedTokens + sum.unmetered > 0) ? null : (sum.cost ?? 0n),
  ) as [Money | null, Money | null];
  const isKnown = from !== null && to !== null;
  return { change_usd: isKnown ? usd(to - from) : null, change_share: isKnown ? shareOf(to - from, from) : null };
}
