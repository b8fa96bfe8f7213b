import type { Group, Range } from "@/lib/analysis/replay";
import { daysOf } from "@/lib/analysis/replay";
import { DAY_MS } from "@/lib/calendar";
import type { Money } from "@/lib/usage/pricing/money";
import { divide, parseUsd, toCents } from "@/lib/usage/pricing/money";

export const WINDOW_DAYS = 7;
const MONTH_DAYS = 30;
/** Traffic on fewer days than this may be a one-off, and so gets no monthly figure. */
export const LEAST_DAYS = 3;
const CENT = parseUsd("0.01");

/** The days that a plan replays. */
export interface Window {
  /** The window's length, with an unfinished today counted as far as it has gone. */
  days: number;
  today: string;
}

/** A projection is kept to whole cents, so that the plans on a page add up to its headline. */
function perMonth(amount: Money, days: number): Money {
  if (amount < 0n) return -perMonth(-amount, days);
  const projected = divide(amount * BigInt(MONTH_DAYS * DAY_MS), Math.round(days * DAY_MS));
  return projected < CENT ? projected : toCents(projected);
}

/** Takes a workload's groups, and how to get a saving from some of them. What is undated is in no month. */
export function monthlyOf(groups: Group[], { days }: Window, savingIn: (some: Group[]) => Range): Range | undefined {
  if (days <= 0 || daysOf(groups).length < LEAST_DAYS) return undefined;
  return savingIn(groups.filter((group) => group.isDated)).map((end) => perMonth(end, days)) as Range;
}
