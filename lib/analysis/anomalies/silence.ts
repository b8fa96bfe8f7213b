import { DAY_MS, dayAt, startOfDay, utcDay, weekdayOf } from "@/lib/calendar";
import { countOf } from "@/lib/collections";
import { count, sentenceCase, timeName } from "@/lib/format";
import { BASELINE_DAYS, isActive, median, type Workload } from "./days";
import type { Anomaly } from "./detect";
import type { Signal } from "./signal";

const HOUR_MS = DAY_MS / 24;
/** People take days off. A sender that was heard on so many days in a row is a service. */
const REGULAR_DAYS = 14;
const GRACE_PER_VARIATION = 3;
const REGULAR = { weeks: 3, requests: 20, conversations: 4 };

export interface Sender {
  name: string;
  /** The times of the sender's first and last batch on each UTC day that had one, oldest first. */
  days: [first: number, last: number][];
}

/** For a sender that fell quiet after these days: when its next batch was first due, and when it is overdue. */
function expectationAfter(days: Sender["days"]) {
  const lastHeard = days.at(-1)?.[1] as number;
  const moments = days.flat();
  const nights = days.slice(1).map(([first], index) => first - (days[index]?.[1] as number));
  const [shortest, longest] = [Math.min(...nights), Math.max(...nights)];
  // A nightly job or a busy service pauses about as long each night. A sender whose pauses vary gets more grace.
  const grace = HOUR_MS + GRACE_PER_VARIATION * (longest - shortest);
  // Only each day's first and last batch are known, so a sender is not overdue before the time of day by which it had
  // sent again on every earlier day.
  const heardBy = days.slice(1).map((_, index) => {
    const shift = (index + 1) * DAY_MS;
    return (moments.find((time) => time + shift > lastHeard + HOUR_MS) as number) + shift;
  });
  return { lastHeard, missedAt: lastHeard + shortest, overdueAt: Math.max(...heardBy) + grace };
}

export function silencesOf({ name, days }: Sender, from: string, now: number, tz: string): Anomaly[] {
  const start = startOfDay(from, tz);
  return days.flatMap(([, last], index) => {
    const backAt = days[index + 1]?.[0];
    if ((backAt ?? now) < Math.max(start, last + HOUR_MS)) return [];
    const recent = days.slice(Math.max(0, index + 1 - REGULAR_DAYS), index + 1);
    const isRegular = utcDay(recent[0]?.[0] as number) === utcDay(last - (REGULAR_DAYS - 1) * DAY_MS);
    if (recent.length < REGULAR_DAYS || !isRegular) return [];
    const { lastHeard, missedAt, overdueAt } = expectationAfter(recent);
    if ((backAt ?? now) <= overdueAt) return [];
    const at = (time: number) => timeName(new Date(time).toISOString(), tz);
    const gap = backAt
      ? `sent nothing from ${at(lastHeard)} to ${at(backAt)}`
      : `has sent nothing since ${at(lastHeard)}`;
    return {
      kind: "silent_sender" as const,
      signal: "sender",
      day: dayAt(missedAt, tz),
      lastDay: dayAt(Math.min(backAt ?? now, missedAt + BASELINE_DAYS * DAY_MS), tz),
      dimension: "sender",
      value: name,
      workload: name,
      filter: [],
      excess: null,
      cause: `${name} ${gap}, after sending every day. Spend may be missing from the totals.`,
      page: "/connect",
    };
  });
}

/** A day on which many workloads ran, but at under half of what they did on that weekday in the weeks before. */
export function isHoliday(workloads: Workload[], date: string): boolean {
  const shares = workloads.flatMap(({ days }) => {
    const index = days.findIndex(({ day }) => day === date);
    const requestsOn = (weeksAgo: number) => Number(days[index - 7 * weeksAgo]?.usage.requests ?? 0);
    const usual = median([1, 2, 3].map(requestsOn));
    return requestsOn(0) > 0 && usual >= REGULAR.requests ? requestsOn(0) / usual : [];
  });
  return countOf(shares, (share) => share < 0.5) >= Math.max(2, shares.length / 3);
}

/** A workload with no traffic on a weekday that always had some. */
export const stopped = (canTell: (day: string) => boolean): Signal => ({
  name: "stopped",
  kind: "silent_sender",
  page: "/imports",
  learn: (history) => (day) => {
    if (isActive(day)) return "usual";
    const weekday = weekdayOf(day.day);
    const alike = history.filter((one) => weekdayOf(one.day) === weekday);
    const requests = alike.map(({ usage }) => Number(usage.requests));
    // Few conversations can make many requests, and a day without any of them is then no surprise.
    const conversations = alike.map(({ usage, peaks: [peak] }) => Number(usage.requests) / (peak?.requests || 1));
    const isRegular =
      requests.length >= REGULAR.weeks &&
      Math.min(...requests) >= REGULAR.requests &&
      median(conversations) >= REGULAR.conversations;
    if (!isRegular || !canTell(day.day)) return "cannot_tell";
    const cause = () =>
      `logged nothing, against ${count(median(alike.map(({ responses }) => responses)))} requests on a usual ${sentenceCase(weekday)}. Spend may be missing from the totals.`;
    return { level: "alarming", excess: null, cause };
  },
});
