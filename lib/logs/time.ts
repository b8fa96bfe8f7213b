import { EARLIEST_TIME, LATEST_TIME } from "@/lib/limits";
import { Rejection } from "./fields";

const CANONICAL = /^\d{4}-\d\d-(?:[01]\d|2[0-8])T\d\d:\d\d:\d\d(?:\.\d{3})?Z$/;
const YEAR_FIRST =
  /^(\d{4})[-/](\d\d)[-/](\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:[.,](\d+))?)? ?(?:(Z|UTC|GMT)|([+-]\d\d):?(\d\d)?)?$/i;
const HTTP_DATE = /^\w{3}, \d\d? \w{3} \d{4} \d\d:\d\d:\d\d (?:GMT|[+-]\d{4})$/;
const DAY_OR_MONTH_FIRST = /^\d\d?[/.-]\d\d?[/.-]\d{2,4}/;
const WAY_OUT = "Log it in ISO 8601 (2026-11-02T10:00:00Z) or as epoch seconds or milliseconds.";

export interface LoggedTime {
  time: number;
  /** Taken as UTC. */
  lacksOffset?: boolean;
}

export function readTime(value: unknown, field: string): LoggedTime | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  const read = typeof value === "string" ? fromText(value.trim()) : typeof value === "number" && fromEpoch(value);
  if (read && read.time >= EARLIEST_TIME && read.time < LATEST_TIME) return read;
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
  const [, year, month, day, clock = "00:00", seconds = ":00", fraction = "", utc, offsetHours, offsetMinutes = "00"] =
    match;
  const date = `${year}-${month}-${day}`;
  // Date.parse would roll 30 February over into March.
  if (new Date(date).getUTCDate() !== Number(day)) return undefined;
  const zone = offsetHours ? `${offsetHours}:${offsetMinutes}` : "Z";
  const time = Date.parse(`${date}T${clock}${seconds}.${fraction.padEnd(3, "0").slice(0, 3)}${zone}`);
  return { time, lacksOffset: !utc && !offsetHours };
}

/** The years allowed are so few that seconds, milli-, micro- and nanoseconds cannot be mistaken for each other. */
function fromEpoch(epoch: number): LoggedTime | undefined {
  const time = [epoch * 1e3, epoch, epoch / 1e3, epoch / 1e6].find((ms) => ms >= EARLIEST_TIME && ms < LATEST_TIME);
  return time ? { time: Math.floor(time + 1e-3) } : undefined;
}
