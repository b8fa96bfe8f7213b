import { TZDate, tzOffset } from "@date-fns/tz";
import { getOrCreate } from "./collections";

// A day is its ISO text. Arithmetic on days is done in UTC, where each is 24 hours; a zone matters only at the edges.

/** Every time zone's days start on a quarter hour. */
export const QUARTER_HOUR_MS = 15 * 60_000;
const HOUR_MS = 60 * 60_000;
export const DAY_MS = 24 * HOUR_MS;

export type Grain = "day" | "week" | "month";

export const utcDay = (time: number) => new Date(time).toISOString().slice(0, 10);

export const isoTime = (time: number | null) => (time === null ? null : new Date(time).toISOString());

export const addDays = (day: string, days: number) => utcDay(Date.parse(day) + days * DAY_MS);

/** Both days included. */
export const daysFromTo = (from: string, to: string) => (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;

export const dayAt = (time: number, zone: string) => utcDay(time + tzOffset(zone, new Date(time)) * 60_000);

export function startOfDay(day: string, zone: string): number {
  const date = new Date(day);
  return new TZDate(date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate(), zone).getTime();
}

/** Each hour's start and end. A day on which the clocks change has more or fewer than 24. */
export function hoursOf(day: string, zone: string): [start: number, end: number][] {
  const [start, end] = [startOfDay(day, zone), startOfDay(addDays(day, 1), zone)];
  return Array.from({ length: Math.ceil((end - start) / HOUR_MS) }, (_, hour) => [
    start + hour * HOUR_MS,
    Math.min(end, start + (hour + 1) * HOUR_MS),
  ]);
}

/** The name of the hour, day, week or month that a moment is in. An hour that the clocks repeat has one name. */
export function timeValue(time: number, grain: Grain | "hour", zone: string): string {
  const local = new Date(time + tzOffset(zone, new Date(time)) * 60_000).toISOString();
  if (grain === "hour") return `${local.slice(0, 13)}:00`;
  return firstDayOf(local.slice(0, 10), grain).slice(0, grain === "month" ? 7 : 10);
}

/** The last day of the day, week or month that a day is in. */
export const lastDayOf = (day: string, grain: Grain) => addDays(firstDayAfter(day, grain), -1);

export const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"] as const;
export type Weekday = (typeof WEEKDAYS)[number];

export const weekdayOf = (day: string) => WEEKDAYS[(new Date(day).getUTCDay() + 6) % 7] as Weekday;

/** Weeks start on Monday. */
export function firstDayOf(day: string, grain: Grain): string {
  if (grain === "month") return `${day.slice(0, 7)}-01`;
  return grain === "week" ? addDays(day, -((new Date(day).getUTCDay() + 6) % 7)) : day;
}

export function firstDayAfter(day: string, grain: Grain): string {
  return firstDayOf(addDays(firstDayOf(day, grain), { day: 1, week: 7, month: 31 }[grain]), grain);
}

/** The first day of each day, week or month that a period touches. */
export function firstDaysIn(from: string, to: string, grain: Grain): string[] {
  const days = [];
  for (let day = firstDayOf(from, grain); day <= to; day = firstDayAfter(day, grain)) days.push(day);
  return days;
}

export const machineZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** As `dayAt`, for very many times. Every zone's days begin on quarter hours. */
export function dayFinder(zone: string) {
  const days = new Map<number, string>();
  return (time: number) => getOrCreate(days, Math.floor(time / QUARTER_HOUR_MS), () => dayAt(time, zone));
}
