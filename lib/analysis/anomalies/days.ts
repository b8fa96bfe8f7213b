import type { Usage } from "@/lib/analysis/compare/factors";
import type { Owner } from "@/lib/analysis/replay";
import { quantile } from "@/lib/collections";
import { type Money, parseUsd, shareOf } from "@/lib/usage/pricing/money";
import type { MissCause } from "@/lib/usage/row";

/** A day is judged against so many days before it. What lasts as long has become the usual. */
export const BASELINE_DAYS = 28;
/** A workload is judged only if at least this many of its baseline days had traffic. */
export const LEAST_DAYS = 7;

export const DOLLAR = parseUsd("1");

export type Prompts = Pick<Usage, "requests" | "prompt" | "cacheRead" | "promptCost" | "uncachedCost">;

/** What one workload did on one day. */
export interface Day {
  day: string;
  usage: Usage;
  /** As the pages count them. `usage.requests` counts each pass of the executor, and an advised response has several. */
  responses: number;
  advisorPrompts: Prompts;
  /** What the executor's cache misses cost, by their cause. */
  misses: Map<MissCause, Money>;
  answered: number;
  truncated: number;
  truncatedCost: Money;
  /** Failed advisor calls, by their error code. */
  failures: Map<string, number>;
  /** The conversations that cost most on that day, the costliest first. */
  peaks: Peak[];
}

/** One conversation's part of one day. */
export interface Peak {
  conversation: string;
  cost: Money;
  requests: number;
  responses: number;
}

export interface Workload {
  owner: Owner;
  /** Every day from the workload's first to the last of the logs, the quiet ones too. */
  days: Day[];
}

export const isActive = (day: Day) => day.usage.requests > 0n || day.usage.cost > 0n;

/** For statistics alone. Every amount that is reported stays exact. */
export const roughDollars = (amount: Money) => shareOf(amount, DOLLAR) as number;

export const median = (values: number[]) => quantile(values, 0.5) ?? 0;

/** A standard deviation that leaves out the largest tenth, so that an earlier fault does not hide the next. */
export function spreadOf(deviations: number[]): number {
  const squares = deviations.map((one) => one * one).sort((a, b) => a - b);
  const kept = squares.slice(0, Math.ceil(0.9 * squares.length));
  // The smallest nine tenths of a normal distribution's squares have this mean.
  return Math.sqrt(kept.reduce((sum, one) => sum + one, 0) / kept.length / 0.62);
}

export const largestIn = <Key, Size extends number | bigint>(sizes: Map<Key, Size>) =>
  [...sizes].sort((a, b) => Number(b[1] > a[1]) - Number(b[1] < a[1]))[0]?.[0];
