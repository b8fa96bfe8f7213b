import { firstDayOf, type Grain } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import { dimensionOf, valueIn } from "@/lib/usage/dimensions";
import type { Money } from "@/lib/usage/pricing/money";
import { type PriceBook, priceRow, type Rates, wasteOf } from "@/lib/usage/pricing/price-book";
import type { Labels, RowKind } from "@/lib/usage/row";
import { missedTokenCount, type Tokens } from "@/lib/usage/tokens";
import type { Ledger } from "./ledger";
import type { Query } from "./query";
import { type Condition, selectionOf } from "./selection";
import { type Span, spansOf } from "./spans";
import type { TokenSum } from "./usage-store";

/** A sum of rows, priced. */
export interface Entry {
  /** The value of each dimension that was asked for. Models have their canonical ids. */
  by: Record<string, string | null>;
  kind: RowKind;
  rows: number;
  /** The responses that open with these rows, and how many of those are unfinished. */
  responses: number;
  unfinished: number;
  tokens: Tokens;
  /** The first day of its day, week or month. Null when undated, or when no grain was asked for. */
  day: string | null;
  /** A moment at which its rates held. Null when undated. */
  time: number | null;
  rates: Rates | null;
  /** Null where it is unpriced, or has no tokens. */
  cost: Money | null;
  /** Where `kind.miss` is set: the tokens that missed the cache, and what they cost beyond a read. */
  missedTokens: number;
  wasted: Money | null;
}

export interface ResponseCounts {
  responses: number;
  unpriced_responses: number;
  unfinished_responses: number;
  undated_responses: number;
  /** Those that came only by a way that leaves the advisor's cost out. */
  executor_only_responses: number;
}

export interface Spend {
  entries: Entry[];
  counts: ResponseCounts;
}

/** The dimensions of a kind do not look at the labels. */
const NO_LABELS: Labels = { source: "api" };

const isOnKind = ({ dimension }: Condition) => dimensionOf(dimension).on === "kind";

/** Sums tokens in the store over stretches in which no rate changes, and prices the sums. */
export async function loadSpend(
  ledger: Ledger,
  query: Query,
  { by = [], grain = grainFor(by) }: { by?: string[]; grain?: Grain | "hour" } = {},
): Promise<Spend> {
  const { usage, book } = ledger;
  const selection = await selectionOf(ledger, query);
  const spans = await spansOf(ledger, selection, query.tz, grain);
  const inSpans = { ...selection, ranges: spans.map((span) => span.range) };
  const grouped = by.filter((name) => !["kind", "time"].includes(dimensionOf(name).on));
  const sums = await usage.sum(inSpans, grouped);

  // A response is counted on its first row, which a filter on role or model may have left out.
  const onKind = selection.where.filter(isOnKind);
  const whole =
    onKind.length > 0
      ? await usage.sum({ ...inSpans, where: selection.where.filter((one) => !isOnKind(one)) }, [])
      : sums;
  const readers = by.map((name) => [name, valueReader(name, grouped.indexOf(name), book)] as const);
  return {
    entries: sums.map((sum) => {
      const span = spans[sum.range] as Span;
      const values: Entry["by"] = {};
      for (const [name, read] of readers) values[name] = read(sum, span);
      return entryOf(sum, span, values, book);
    }),
    counts: countResponses(whole, spans, onKind, book),
  };
}

function grainFor(by: string[]): Grain | undefined {
  const grains = new Set(by.map(dimensionOf).flatMap((dimension) => (dimension.on === "time" ? dimension.grain : [])));
  return grains.size > 1 ? "day" : [...grains][0];
}

function valueReader(name: string, column: number, book: PriceBook): (sum: TokenSum, span: Span) => string | null {
  const dimension = dimensionOf(name);
  if (dimension.on === "time") {
    const names = new Map<string, string>();
    return (_, { day }) =>
      day &&
      getOrCreate(names, day, () => firstDayOf(day, dimension.grain).slice(0, dimension.grain === "month" ? 7 : 10));
  }
  return ({ kind, values }) => {
    const logged = column < 0 ? valueIn({ kind, labels: NO_LABELS }, name) : (values[column] ?? null);
    return dimension.isModel ? book.canonical(logged) : logged;
  };
}

function entryOf(
  { kind, rows, tokens, missed }: TokenSum,
  { day, range }: Span,
  by: Entry["by"],
  book: PriceBook,
): Entry {
  const time = range[0] || null;
  const { rates, cost } = priceRow({ kind, tokens, time }, book);
  const responses = kind.opens && !kind.opens.remainderOnly ? rows : 0;
  return {
    by,
    kind,
    rows,
    responses,
    unfinished: kind.opens?.unfinished ? responses : 0,
    tokens,
    day,
    time,
    rates,
    cost,
    missedTokens: kind.miss ? missedTokenCount(missed) : 0,
    wasted: kind.miss && rates ? wasteOf(missed, rates) : null,
  };
}

function countResponses(sums: TokenSum[], spans: Span[], onKind: Condition[], book: PriceBook): ResponseCounts {
  const counts = {
    responses: 0,
    unpriced_responses: 0,
    unfinished_responses: 0,
    undated_responses: 0,
    executor_only_responses: 0,
  };
  for (const { kind, range, rows } of sums) {
    if (!kind.opens) continue;
    const time = (spans[range] as Span).range[0] || null;
    const parts = kind.opens.parts.filter(([role, model]) =>
      onKind.every(({ dimension, values }) =>
        values.includes(valueIn({ kind: { role, model }, labels: NO_LABELS }, dimension)),
      ),
    );
    if (onKind.length > 0 && parts.length === 0) continue;
    if (parts.some(([, model]) => !book.priceOf(model, time))) counts.unpriced_responses += rows;
    if (kind.opens.remainderOnly) continue;
    counts.responses += rows;
    if (kind.opens.unfinished) counts.unfinished_responses += rows;
    if (kind.opens.dropsAdvisor) counts.executor_only_responses += rows;
    if (time === null) counts.undated_responses += rows;
  }
  return counts;
}
