import { addDays, DAY_MS, dayAt, firstDayOf, lastDayOf, startOfDay } from "@/lib/calendar";
import { divide, type Money } from "@/lib/usage/pricing/money";

/** Less of the month than this says too little of the rest. */
const FORECAST_FROM_MS = 2 * DAY_MS;

export function monthAt(now: number, tz: string) {
  const from = firstDayOf(dayAt(now, tz), "month");
  return { from, to: lastDayOf(from, "month") };
}

/** Carries the month's pace so far to its end. */
export function forecastOf(spent: Money, now: number, tz: string): Money | null {
  const { from, to } = monthAt(now, tz);
  const start = startOfDay(from, tz);
  if (now - start < FORECAST_FROM_MS) return null;
  return divide(spent * BigInt(startOfDay(addDays(to, 1), tz) - start), now - start);
}
