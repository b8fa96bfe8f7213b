import { daysFromTo, firstDaysIn, type Grain, hoursOf, isoTime } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { usd, usdOrNull } from "@/lib/usage/pricing/money";
import { loadEntries } from "./entries";
import { datedDays, type Ledger } from "./ledger";
import type { Query } from "./query";
import { splitFields, type Tally, tally } from "./tally";

const MOST_BARS = 120;

/** Spend in steps that fit a chart, with a step for the quiet days too. */
export async function loadSeries(ledger: Ledger, query: Query, by: string[] = []) {
  const dated = await datedDays(ledger, query.tz);
  const from = query.from ?? dated?.from;
  const to = query.to ?? dated?.to;
  const length = from && to ? daysFromTo(from, to) : 0;
  const grain: Grain = length <= MOST_BARS ? "day" : length <= 7 * MOST_BARS ? "week" : "month";

  const priced = (await loadEntries(ledger, query, { grain, by })).filter((entry) => entry.day);
  const byDay = groupBy(priced, (sum) => sum.day);
  const days = from && to && priced.length > 0 ? firstDaysIn(from, to, grain) : [];
  return {
    grain,
    steps: days.map((day) => ({ day, entries: byDay.get(day) ?? [], sum: tally(byDay.get(day) ?? []) })),
  };
}

/** One day's spend by the hour. */
export async function loadHours(ledger: Ledger, query: Query, day: string) {
  const entries = await loadEntries(ledger, { ...query, from: day, to: day }, { grain: "hour" });
  return hoursOf(day, query.tz).map(([start, end]) => ({
    hour: isoTime(start) as string,
    ...stepFields(tally(entries.filter(({ time }) => time !== null && time >= start && time < end))),
  }));
}

/** A step with no traffic cost nothing. One whose traffic is all unpriced has no known cost. */
export const stepFields = (sum: Tally) => ({
  ...splitFields(sum),
  cost_usd: sum.unpricedTokens + sum.unmetered + sum.lost > 0 ? usdOrNull(sum.cost) : usd(sum.cost ?? 0n),
});
