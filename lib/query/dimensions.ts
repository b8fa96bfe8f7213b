import { firstDayOf, type Grain } from "@/lib/calendar";
import type { PriceBook } from "@/lib/pricing/price-book";
import { type LineClass, ROLES, type Slice, SOURCES } from "@/lib/usage/line";

type Value = string | null | undefined;

/** Where a dimension's value comes from decides how it is filtered and grouped. */
export type Dimension =
  | { on: "class"; of(lineClass: LineClass, book: PriceBook): Value; values?: readonly string[]; isModel?: true }
  | { on: "slice"; of(slice: Slice, book: PriceBook): Value; values?: readonly string[]; isModel?: true }
  | { on: "time"; grain: Grain }
  | { on: "conversation" };

const DIMENSIONS = new Map<string, Dimension>([
  ["role", { on: "class", of: (line) => line.role, values: ROLES }],
  ["model", { on: "class", of: (line, book) => book.canonical(line.model), isModel: true }],
  ["executor_model", { on: "slice", of: (slice, book) => book.canonical(slice.executor), isModel: true }],
  ["advisor_model", { on: "slice", of: (slice, book) => book.canonical(slice.advisor), isModel: true }],
  ["day", { on: "time", grain: "day" }],
  ["week", { on: "time", grain: "week" }],
  ["month", { on: "time", grain: "month" }],
  ["conversation", { on: "conversation" }],
  ["source", { on: "slice", of: (slice) => slice.source, values: SOURCES }],
  ["project", { on: "slice", of: (slice) => slice.project }],
  ["branch", { on: "slice", of: (slice) => slice.branch }],
  ["agent", { on: "slice", of: (slice) => (slice.subagent ? "subagent" : "main"), values: ["main", "subagent"] }],
  ["effort", { on: "slice", of: (slice) => slice.effort }],
]);

export const DIMENSION_NAMES = [...DIMENSIONS.keys(), "tag:KEY"];

export function dimensionNamed(name: string): Dimension | undefined {
  const tagKey = /^tag:(.+)$/s.exec(name)?.[1]?.normalize("NFC");
  if (!tagKey) return DIMENSIONS.get(name);
  return { on: "slice", of: ({ tags }) => (tags && Object.hasOwn(tags, tagKey) ? tags[tagKey] : null) };
}

export interface Subject {
  slice: Slice;
  class: LineClass;
  day: string | null;
  conversation: string | null;
}

export function valueIn(subject: Subject, dimension: Dimension, book: PriceBook): string | null {
  switch (dimension.on) {
    case "class":
      return dimension.of(subject.class, book) ?? null;
    case "slice":
      return dimension.of(subject.slice, book) ?? null;
    case "conversation":
      return subject.conversation;
    case "time":
      return subject.day && firstDayOf(subject.day, dimension.grain).slice(0, dimension.grain === "month" ? 7 : 10);
  }
}
