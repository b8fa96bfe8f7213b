import { addDays, DAY_MS, firstDayAfter, firstDayOf, type Grain, hoursOf, startOfDay, timeValue } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { EARLIEST_TIME, LATEST_TIME } from "@/lib/limits";
import { dimensionOf, valueIn } from "@/lib/usage/dimensions";
import type { UsageRow } from "@/lib/usage/row";
import { type TeamFinder, type TimedRule, teamFinder, timedRules } from "@/lib/usage/teams";
import type { Ledger } from "./ledger";
import type { Query } from "./query";

/** In milliseconds; the end is not included. */
export type TimeRange = [start: number, end: number];

/** Undated rows lie at time 0. */
export const UNDATED: TimeRange = [0, DAY_MS];
export const DATED: TimeRange = [EARLIEST_TIME, LATEST_TIME + DAY_MS];

/** A row must have one of the values, as logged. Null stands for none. */
export interface Condition {
  dimension: string;
  values: (string | null)[];
}

/** A query as plain data, which each store turns into its own SQL. */
export interface Selection {
  /** Ascending, and apart from each other. */
  ranges: TimeRange[];
  /** The ranges leave nothing out. */
  isAllTime: boolean;
  where: Condition[];
  /** What `team` means, in the conditions and in any grouping. Weakest first. */
  teamRules: TimedRule[];
}

export const EVERYTHING: Selection = { ranges: [UNDATED, DATED], isAllTime: true, where: [], teamRules: [] };

export function overlap(some: TimeRange[], others: TimeRange[]): TimeRange[] {
  return some
    .flatMap(([start, end]) => others.map((other): TimeRange => [Math.max(start, other[0]), Math.min(end, other[1])]))
    .filter(([start, end]) => start < end)
    .sort((a, b) => a[0] - b[0]);
}

/** Different dimensions must all match; the values of one are alternatives. */
export async function selectionOf(ledger: Ledger, { from, to, tz, filter, until }: Query): Promise<Selection> {
  const selection: Selection = { ...EVERYTHING, where: [], teamRules: timedRules(ledger.teamRules, tz) };
  function keepTo(ranges: TimeRange[]) {
    selection.ranges = overlap(selection.ranges, ranges);
    selection.isAllTime = false;
  }
  if (from || to) keepTo([[from ? startOfDay(from, tz) : DATED[0], to ? startOfDay(addDays(to, 1), tz) : DATED[1]]]);
  if (until) keepTo([[DATED[0], until]]);
  for (const [name, alternatives] of groupBy(filter, (one) => one.name)) {
    const dimension = dimensionOf(name);
    const values = alternatives.map(({ value }) => value);
    if (dimension.on === "time") keepTo([...new Map(values.flatMap((value) => rangesOf(value, dimension.grain, tz)))]);
    else
      selection.where.push({
        dimension: name,
        values: dimension.isModel ? await spellingsOf(ledger, name, values) : values,
      });
  }
  return selection;
}

/** Logs spell one model in many ways, and the pages leave out "claude-". */
async function spellingsOf({ usage, book }: Ledger, dimension: string, names: (string | null)[]) {
  const wanted = new Set(names.flatMap((name) => [name, name && `claude-${name}`].map((id) => book.canonical(id))));
  return [null, ...(await usage.values(dimension))].filter((logged) => wanted.has(book.canonical(logged)));
}

function rangesOf(value: string | null, grain: Grain | "hour", tz: string): TimeRange[] {
  if (!value) return [UNDATED];
  if (grain === "hour")
    return hoursOf(value.slice(0, 10), tz).filter(([start]) => timeValue(start, grain, tz).startsWith(value));
  const first = firstDayOf(value, grain);
  return [[startOfDay(first, tz), startOfDay(firstDayAfter(first, grain), tz)]];
}

export type Selectable = Pick<UsageRow, "labels" | "kind" | "time"> & { conversation: { name: string } };

/** The team of a row that a store has handed over. */
export function teamOf({ teamRules }: Selection, row: Parameters<TeamFinder>[0]): string | null {
  return teamFinder(teamRules)(row);
}

/** The same selection, for the rows of a conversation that a store has handed over whole. */
export function selects(selection: Selection, row: Selectable): boolean {
  const { ranges, isAllTime, where } = selection;
  const time = row.time ?? 0;
  if (!isAllTime && !ranges.some(([start, end]) => time >= start && time < end)) return false;
  for (const { dimension, values } of where) {
    const value =
      dimension === "team"
        ? teamOf(selection, row)
        : dimension === "conversation"
          ? row.conversation.name
          : valueIn(row, dimension);
    if (!values.includes(value)) return false;
  }
  return true;
}
