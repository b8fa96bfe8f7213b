import type { Grain } from "@/lib/calendar";
import { memoized } from "@/lib/collections";
import type { Selection } from "@/lib/query/selection";
import { dimensionOf, valueIn } from "@/lib/usage/dimensions";
import type { Money } from "@/lib/usage/pricing/money";
import type { PriceBook, Rates } from "@/lib/usage/pricing/price-book";
import { priceRow, wasteOf } from "@/lib/usage/pricing/price-book";
import type { Labels, RowKind } from "@/lib/usage/row";
import type { Tokens } from "@/lib/usage/tokens";
import { missedTokenCount } from "@/lib/usage/tokens";
import type { Ledger } from "./ledger";
import type { Query } from "./query";
import { selectionOf } from "./selection";
import type { Span } from "./spans";
import { spansOf, valueOfSpan } from "./spans";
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

export interface Breakdown {
  by?: string[];
  grain?: Grain | "hour";
}

/** The dimensions of a kind do not look at the labels. */
const NO_LABELS: Labels = { source: "api" };

/** Sums tokens in the store over stretches in which no rate changes, and prices the sums. */
export async function entriesIn(
  ledger: Ledger,
  selection: Selection,
  tz: string,
  { by = [], grain = grainFor(by) }: Breakdown = {},
) {
  const { usage, book } = ledger;
  const spans = await spansOf(ledger, selection, tz, grain);
  const grouped = by.filter((name) => !["kind", "time"].includes(dimensionOf(name).on));
  const sums = await usage.sum({ ...selection, ranges: spans.map((span) => span.range) }, grouped);
  const readers = by.map((name) => [name, valueReader(name, grouped.indexOf(name), book, tz)] as const);
  return sums.map((sum) => {
    const span = spans[sum.range] as Span;
    const values: Entry["by"] = {};
    for (const [name, read] of readers) values[name] = read(sum, span);
    return entryOf(sum, span, values, book);
  });
}

/** For parts of a whole. A total that is shown or judged comes from `loadSpend`, which knows its gaps. */
export const loadEntries = async (ledger: Ledger, query: Query, breakdown?: Breakdown): Promise<Entry[]> =>
  entriesIn(ledger, await selectionOf(ledger, query), query.tz, breakdown);

function grainFor(by: string[]): Breakdown["grain"] {
  const grains = new Set(by.map(dimensionOf).flatMap((dimension) => (dimension.on === "time" ? dimension.grain : [])));
  return grains.has("hour") ? "hour" : grains.size > 1 ? "day" : [...grains][0];
}

function valueReader(
  name: string,
  column: number,
  book: PriceBook,
  tz: string,
): (sum: TokenSum, span: Span) => string | null {
  const dimension = dimensionOf(name);
  if (dimension.on === "time") {
    const nameOf = memoized((span: Span) => valueOfSpan(span, dimension.grain, tz));
    return (_, span) => nameOf(span);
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
