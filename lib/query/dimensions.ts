import { firstDayOf, type Grain } from "@/lib/calendar";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { type Labels, ROLES, type RowKind, SOURCES } from "@/lib/usage/row";

type Value = string | null | undefined;

/** Where a dimension's value comes from decides how it is filtered and grouped. */
export type Dimension =
  | { on: "class"; of(rowKind: RowKind, book: PriceBook): Value; values?: readonly string[]; isModel?: true }
  | { on: "slice"; of(labels: Labels, book: PriceBook): Value; values?: readonly string[]; isModel?: true }
  | { on: "time"; grain: Grain }
  | { on: "conversation" };

const DIMENSIONS = new Map<string, Dimension>([
  ["role", { on: "class", of: (row) => row.role, values: ROLES }],
  ["model", { on: "class", of: (row, book) => book.canonical(row.model), isModel: true }],
  ["executor_model", { on: "slice", of: (labels, book) => book.canonical(labels.executor), isModel: true }],
  ["advisor_model", { on: "slice", of: (labels, book) => book.canonical(labels.advisor), isModel: true }],
  ["day", { on: "time", grain: "day" }],
  ["week", { on: "time", grain: "week" }],
  ["month", { on: "time", grain: "month" }],
  ["conversation", { on: "conversation" }],
  ["source", { on: "slice", of: (labels) => labels.source, values: SOURCES }],
  ["project", { on: "slice", of: (labels) => labels.project }],
  ["branch", { on: "slice", of: (labels) => labels.branch }],
  ["agent", { on: "slice", of: (labels) => (labels.subagent ? "subagent" : "main"), values: ["main", "subagent"] }],
  ["effort", { on: "slice", of: (labels) => labels.effort }],
]);

export const DIMENSION_NAMES = [...DIMENSIONS.keys(), "tag:KEY"];

export function dimensionNamed(name: string): Dimension | undefined {
  const tagKey = /^tag:(.+)$/s.exec(name)?.[1]?.normalize("NFC");
  if (!tagKey) return DIMENSIONS.get(name);
  return { on: "slice", of: ({ tags }) => (tags && Object.hasOwn(tags, tagKey) ? tags[tagKey] : null) };
}

export interface Subject {
  labels: Labels;
  kind: RowKind;
  day: string | null;
  conversation: string | null;
}

export function valueIn(subject: Subject, dimension: Dimension, book: PriceBook): string | null {
  switch (dimension.on) {
    case "class":
      return dimension.of(subject.kind, book) ?? null;
    case "slice":
      return dimension.of(subject.labels, book) ?? null;
    case "conversation":
      return subject.conversation;
    case "time":
      return subject.day && firstDayOf(subject.day, dimension.grain).slice(0, dimension.grain === "month" ? 7 : 10);
  }
}
