import { addDays, DAY_MS, firstDayAfter, firstDayOf, startOfDay } from "@/lib/calendar";
import { getOrCreate, groupBy } from "@/lib/collections";
import { EARLIEST_TIME, LATEST_TIME } from "@/lib/limits";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { Labels, RowKind } from "@/lib/usage/row";
import type { Filter, Query } from "./query";

/** In milliseconds; the end is not included. */
export type TimeRange = [start: number, end: number];

/** Undated lines lie at time 0. */
export const UNDATED: TimeRange = [0, DAY_MS];
const DATED: TimeRange = [EARLIEST_TIME, LATEST_TIME + DAY_MS];

/** A query as tests on lines. An absent test passes everything. */
export interface Selection {
  /** Ascending, and apart from each other. */
  ranges: TimeRange[];
  isAllTime: boolean;
  labels?: (labels: Labels) => boolean;
  rowKind?: (rowKind: RowKind) => boolean;
  conversations?: string[];
}

export function overlap(some: TimeRange[], others: TimeRange[]): TimeRange[] {
  return some
    .flatMap(([start, end]) => others.map((other): TimeRange => [Math.max(start, other[0]), Math.min(end, other[1])]))
    .filter(([start, end]) => start < end)
    .sort((a, b) => a[0] - b[0]);
}

/** Different dimensions must all match; the values of one are alternatives. */
export function selectionOf({ from, to, tz, filter }: Query, book: PriceBook): Selection {
  let ranges = [UNDATED, DATED];
  if (from || to)
    ranges = overlap([DATED], [[from ? startOfDay(from, tz) : 0, to ? startOfDay(addDays(to, 1), tz) : DATED[1]]]);
  const sliceTests: ((labels: Labels) => boolean)[] = [];
  const classTests: ((rowKind: RowKind) => boolean)[] = [];
  let conversations: string[] | undefined;

  for (const alternatives of groupBy(filter, ({ name }) => name).values()) {
    const { dimension } = alternatives[0];
    const values = new Set(
      alternatives.flatMap(({ value }) => ("isModel" in dimension ? modelsNamed(value, book) : [value])),
    );
    if (dimension.on === "slice") sliceTests.push((labels) => values.has(dimension.of(labels, book) ?? null));
    else if (dimension.on === "class") classTests.push((row) => values.has(dimension.of(row, book) ?? null));
    else if (dimension.on === "conversation") conversations = [...values].filter((name) => name !== null);
    else ranges = overlap(ranges, [...new Map(alternatives.map((one) => rangeOf(one, tz)))]);
  }
  const isAllTime = !from && !to && !filter.some(({ dimension }) => dimension.on === "time");
  return { ranges, isAllTime, labels: allOf(sliceTests), rowKind: allOf(classTests), conversations };
}

/** The pages leave out "claude-", and people type what they see. */
const modelsNamed = (name: string | null, book: PriceBook) =>
  [name, name && `claude-${name}`].map((id) => book.canonical(id));

function rangeOf({ dimension, value }: Filter, tz: string): TimeRange {
  if (dimension.on !== "time" || !value) return UNDATED;
  const first = firstDayOf(value, dimension.grain);
  return [startOfDay(first, tz), startOfDay(firstDayAfter(first, dimension.grain), tz)];
}

function allOf<Value extends object>(tests: ((value: Value) => boolean)[]) {
  if (tests.length === 0) return undefined;
  const verdicts = new Map<Value, boolean>();
  return (value: Value) => getOrCreate(verdicts, value, () => tests.every((test) => test(value)));
}

export interface Selectable {
  labels: Labels;
  kind: RowKind;
  time: number | null;
  conversation: { name: string };
}

/** The same selection, for lines that are already in memory. */
export function selects(selection: Selection, row: Selectable): boolean {
  const time = row.time ?? 0;
  return (
    (selection.isAllTime || selection.ranges.some(([start, end]) => time >= start && time < end)) &&
    selection.labels?.(row.labels) !== false &&
    selection.rowKind?.(row.kind) !== false &&
    selection.conversations?.includes(row.conversation.name) !== false
  );
}
