import { dayAt, firstDayAfter, firstDaysIn, type Grain, hoursOf, startOfDay } from "@/lib/calendar";
import { datedDays, type Ledger } from "./ledger";
import { overlap, type Selection, type TimeRange, UNDATED } from "./selection";

/** A stretch of time in which no rate changes. */
export interface Span {
  range: TimeRange;
  day: string | null;
}

/** The grain "hour" is for a selection of one day. */
export async function spansOf(
  ledger: Ledger,
  selection: Selection,
  tz: string,
  grain: Grain | "hour" | undefined,
): Promise<Span[]> {
  const { changes } = ledger.book;
  const pricePeriods = changes.map(
    (start, index): TimeRange => [start, changes[index + 1] ?? Number.POSITIVE_INFINITY],
  );
  const ranges = overlap(selection.ranges, pricePeriods);
  if (!grain) return ranges.map((range) => ({ range, day: null }));

  if (grain === "hour") {
    const day = ranges[0] && dayAt(ranges[0][0], tz);
    return day ? overlap(ranges, hoursOf(day, tz)).map((range) => ({ range, day })) : [];
  }

  const spans: Span[] = overlap(ranges, [UNDATED]).map((range) => ({ range, day: null }));
  const dated = await datedDays(ledger, tz);
  let start: number | undefined;
  for (const day of dated ? firstDaysIn(dated.from, dated.to, grain) : []) {
    start ??= startOfDay(day, tz);
    const end = startOfDay(firstDayAfter(day, grain), tz);
    for (const range of overlap(ranges, [[start, end]])) spans.push({ range, day });
    start = end;
  }
  return spans;
}
