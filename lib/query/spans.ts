import {
  dayAt,
  firstDayAfter,
  firstDayOf,
  firstDaysIn,
  type Grain,
  hoursOf,
  startOfDay,
  timeValue,
} from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import { datedDays, endOfToday, type Ledger } from "./ledger";
import { overlap, type Selection, type TimeRange, UNDATED } from "./selection";

/** A stretch of time in which no rate changes. */
export interface Span {
  range: TimeRange;
  day: string | null;
}

/** Which hour, day, week or month a span is in. Null where it is undated. */
export const valueOfSpan = ({ range, day }: Span, grain: Grain | "hour", tz: string) =>
  day && timeValue(range[0], grain, tz);

/** Only the days that have selected rows are cut into hours. */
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
    const days = await spansOf(ledger, selection, tz, "day");
    const sums = await ledger.usage.sum({ ...selection, ranges: days.map(({ range }) => range) }, []);
    const busy = new Set(sums.map(({ range }) => range));
    return days
      .filter((_, index) => busy.has(index))
      .flatMap(({ range, day }) =>
        overlap([range], day ? hoursOf(day, tz) : [range]).map((hour) => ({ range: hour, day })),
      );
  }

  const spans: Span[] = overlap(ranges, [UNDATED]).map((range) => ({ range, day: null }));
  const dated = await datedDays(ledger, tz);
  const days = dated ? firstDaysIn(dated.from, dated.to, grain) : [];
  // A wrong clock can date a record decades ahead, so after today only the days that have data are visited.
  const end = ranges.at(-1)?.[1] ?? 0;
  for (let start = endOfToday(tz); start < end; ) {
    const [next] = (await ledger.usage.datedExtent([start, end])) ?? [];
    if (!next) break;
    const day = firstDayOf(dayAt(next, tz), grain);
    if (day !== days.at(-1)) days.push(day);
    start = startOfDay(firstDayAfter(day, grain), tz);
  }
  const starts = new Map<string, number>();
  const startOf = (day: string) => getOrCreate(starts, day, () => startOfDay(day, tz));
  for (const day of days) {
    const whole: TimeRange = [startOf(day), startOf(firstDayAfter(day, grain))];
    for (const range of overlap(ranges, [whole])) spans.push({ range, day });
  }
  return spans;
}
