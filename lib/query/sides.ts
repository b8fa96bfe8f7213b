import { addDays, dayAt, daysFromTo, QUARTER_HOUR_MS, startOfDay } from "@/lib/calendar";
import { datedDays, type Ledger } from "./ledger";
import { periodBefore, type Query } from "./query";

export interface Sides {
  baseline: Query;
  current: Query;
}

/** Overview shows the change in this many of the latest days, where no period is chosen. */
export const NEWS_DAYS = 7;

/** While a period is under way, a baseline as long counts only as far: Monday to Wednesday noon on both sides. */
export function atLikeHours({ baseline, current }: Sides, now = Date.now()): Sides {
  const { from, to, tz } = current;
  const today = dayAt(now, tz);
  const isUnderWay = from && to && from <= today && today <= to;
  if (!isUnderWay || !baseline.from || !baseline.to || baseline.to >= from) return { baseline, current };
  if (daysFromTo(baseline.from, baseline.to) !== daysFromTo(from, to)) return { baseline, current };
  const sameDay = startOfDay(addDays(baseline.from, daysFromTo(from, today) - 1), tz);
  const sinceMidnight = Math.ceil((now - startOfDay(today, tz)) / QUARTER_HOUR_MS) * QUARTER_HOUR_MS;
  return { baseline: { ...baseline, until: sameDay + sinceMidnight }, current };
}

/** A period and the one before it. With none, the latest `days` of the data, or its later half where it has too few. */
export async function periodAndBefore(ledger: Ledger, query: Query, days: number): Promise<Sides> {
  const dated = await datedDays(ledger, query.tz);
  const last = query.to ?? dated?.to ?? dayAt(Date.now(), query.tz);
  const length = Math.max(1, Math.min(days, Math.floor(daysFromTo(dated?.from ?? last, last) / 2)));
  const from = query.from ?? addDays(last, 1 - length);
  const to = last < from ? from : last;
  return atLikeHours({ baseline: periodBefore(query, from, to), current: { ...query, from, to } });
}

/** The latest days against a baseline that was chosen alone: as many as it has, and none of its own. */
export async function latestAgainst(ledger: Ledger, query: Query, baseline: Query, days: number): Promise<Sides> {
  const { current } = await periodAndBefore(ledger, query, days);
  const [usualFrom, last] = [current.from as string, current.to as string];
  const latest = (from: string) => ({ ...query, from, to: last < from ? from : last });
  if (!baseline.to) {
    const from = [usualFrom, addDays(baseline.from as string, 1)].sort()[1] as string;
    return { baseline: { ...baseline, to: addDays(from, -1) }, current: latest(from) };
  }
  const from = baseline.from ? addDays(last, 1 - daysFromTo(baseline.from, baseline.to)) : usualFrom;
  return { baseline, current: latest([from, addDays(baseline.to, 1)].sort()[1] as string) };
}
