import { addDays } from "@/lib/calendar";

const MOST_DAYS_A_QUERY = 31;

/** A period cut into the stretches that Anthropic's report takes in one query. Both days are included. */
export function queryWindows(from: string, to: string): { from: string; to: string }[] {
  const last = addDays(from, MOST_DAYS_A_QUERY - 1);
  return last >= to ? [{ from, to }] : [{ from, to: last }, ...queryWindows(addDays(last, 1), to)];
}
