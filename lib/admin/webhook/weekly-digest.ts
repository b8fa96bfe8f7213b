import { addDays, DAY_MS, dayAt, firstDayOf, WEEKDAYS, weekdayOf } from "@/lib/calendar";
import { datedDays, type Ledger } from "@/lib/query/ledger";
import { digestLines, loadDigest } from "@/lib/reports/digest";
import type { Notice } from "./deliver";
import { scheduleIn } from "./schedule";

const SENT_AT_MS = (9 / 24) * DAY_MS;

/** One for each calendar week, so that moving the day sends no second one. */
const keyOf = (day: string) => `digest:${firstDayOf(day, "week")}`;

/** The digest of the seven days before its day. Once digests have begun, a missed one is sent late. */
export async function weeklyDigest(ledger: Ledger, now: number): Promise<Notice[]> {
  const { settings } = ledger;
  const { day: weekday, tz } = await scheduleIn(settings);
  const today = dayAt(now - SENT_AT_MS, tz);
  const day = addDays(today, -((WEEKDAYS.indexOf(weekdayOf(today)) - WEEKDAYS.indexOf(weekday) + 7) % 7));
  const hasBegun = (await settings.findDelivery(keyOf(day))) ?? (await settings.findDelivery(keyOf(addDays(day, -7))));
  if (day !== today && !hasBegun) return [];
  // The first empty week is news. Later ones are not.
  const dated = await datedDays(ledger, tz);
  if (!dated || dated.to < addDays(day, -14) || dated.from >= day) return [];
  const query = { from: addDays(day, -7), to: addDays(day, -1), tz, filter: [] };
  return [{ key: keyOf(day), lines: async () => digestLines(await loadDigest(ledger, query, now)) }];
}
