import { daysFromTo, firstDaysIn, type Grain } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { datedDays, type Ledger } from "./ledger";
import type { Query } from "./query";
import { loadSpend } from "./spend";
import { tally } from "./tally";

const MOST_BARS = 120;

/** Spend in steps that fit a chart, with a step for the quiet days too. */
export async function loadSeries(ledger: Ledger, query: Query) {
  const dated = await datedDays(ledger, query.tz);
  const from = query.from ?? dated?.from;
  const to = query.to ?? dated?.to;
  const length = from && to ? daysFromTo(from, to) : 0;
  const grain: Grain = length <= MOST_BARS ? "day" : length <= 7 * MOST_BARS ? "week" : "month";

  const priced = (await loadSpend(ledger, query, { grain })).entries.filter((entry) => entry.day);
  const byDay = groupBy(priced, (sum) => sum.day);
  const days = from && to && priced.length > 0 ? firstDaysIn(from, to, grain) : [];
  return { grain, steps: days.map((day) => ({ day, sum: tally(byDay.get(day) ?? []) })) };
}
