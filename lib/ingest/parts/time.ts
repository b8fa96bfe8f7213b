import { EARLIEST_TIME, LATEST_TIME } from "@/lib/limits";
import { Rejection } from "./fields";

const CANONICAL = /^\d{4}-\d\d-(?:[01]\d|2[0-8])T\d\d:\d\d:\d\d(?:\.\d{3})?Z$/;
const YEAR_FIRST =
  /^(\d{4})[-/](\d\d)[-/](\d\d)(?:[T ](\d\d?)(:\d\d)(:\d\d)?(?:[.,](\d+))?(?: ?([AP])M)?)? ?(Z|UTC|GMT)?(?:([+-]\d\d):?(\d\d)?(?: [A-Z]{3,5})?)?$/i;
const ZONE_ABBREVIATION = /(?:(?:[ECMPAHN]|AK|A[ECW]|NZ)[SD]T|[CEW]ES?T|[BIJK]ST|SGT|HKT|MSK)\b/;
const IN_PREFIX = new RegExp(
  String.raw`^(?:\W|(?:time|ts|timestamp)="?)?(\d{4}[-/]\d\d[-/]\d\d[T ]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M\b)?` +
    String.raw`(?: ?(?:(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?\b|(?:Z|UTC|GMT)\b|${ZONE_ABBREVIATION.source}))?|\d\d?[/.]\d\d?[/.]\d{4})`,
);
const HTTP_DATE = /^\w{3}, \d\d? \w{3} \d{4} \d\d:\d\d:\d\d (?:GMT|[+-]\d{4})$/;
const DAY_OR_MONTH_FIRST = /^\d\d?[/.-]\d\d?[/.-]\d{2,4}/;
const WAY_OUT = "Log it in ISO 8601 (2026-11-02T10:00:00Z) or as epoch seconds or milliseconds.";

export interface LoggedTime {
  time: number;
  /** Taken as UTC. */
  lacksOffset?: boolean;
}

/** The time with which a logger began its line. */
export const timeInPrefix = (prefix: string) => IN_PREFIX.exec(prefix)?.[1];

export function readTime(value: unknown, field: string): LoggedTime | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  const read = typeof value === "string" ? fromText(value.trim()) : typeof value === "number" && fromEpoch(value);
  if (read && read.time >= EARLIEST_TIME && read.time < LATEST_TIME) return read;
  if (typeof value === "string" && ZONE_ABBREVIATION.test(value))
    throw new Rejection(`${field} names its zone by an abbreviation, which can mean several. ${WAY_OUT}`);
  throw new Rejection(
    typeof value === "string" && DAY_OR_MONTH_FIRST.test(value)
      ? `${field} could be day first or month first. ${WAY_OUT}`
      : `${field} is not a time from 2020 to 2099. ${WAY_OUT}`,
  );
}

function fromText(text: string): LoggedTime | undefined {
  if (CANONICAL.test(text) || HTTP_DATE.test(text)) return { time: Date.parse(text) };
  if (/^\d+(?:\.\d+)?$/.test(text)) return fromEpoch(Number(text));
  const match = YEAR_FIRST.exec(text);
  if (!match) return undefined;
  const [
    ,
    year,
    month,
    day,
    hours = "0",
    minutes = ":00",
    seconds = ":00",
    fraction = "",
    half,
    utc,
    offsetHours,
    offsetMinutes = "00",
  ] = match;
  const date = `${year}-${month}-${day}`;
  // Date.parse would roll 30 February over into March.
  if (new Date(date).getUTCDate() !== Number(day)) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toUpperCase() === "P" ? 12 : 0) : Number(hours);
  const clock = String(hour).padStart(2, "0") + minutes;
  const zone = offsetHours ? `${offsetHours}:${offsetMinutes}` : "Z";
  const time = Date.parse(`${date}T${clock}${seconds}.${fraction.padEnd(3, "0").slice(0, 3)}${zone}`);
  return { time, lacksOffset: !utc && !offsetHours };
}

/** The years allowed are so few that seconds, milli-, micro- and nanoseconds cannot be mistaken for each other. */
function fromEpoch(epoch: number): LoggedTime | undefined {
  const time = [epoch * 1e3, epoch, epoch / 1e3, epoch / 1e6].find((ms) => ms >= EARLIEST_TIME && ms < LATEST_TIME);
  return time ? { time: Math.floor(time + 1e-3) } : undefined;
}
