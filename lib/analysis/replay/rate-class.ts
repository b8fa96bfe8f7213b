import { getOrCreate } from "@/lib/collections";
import { NANODOLLAR } from "@/lib/usage/pricing/money";
import type { PriceBook, Rates } from "@/lib/usage/pricing/price-book";
import type { Role, RowKind } from "@/lib/usage/row";
import { PROMPT_FIELDS } from "@/lib/usage/tokens";

/** A kind of row over a stretch of unchanged prices. Rows of one rate class are summed first and priced once. */
export interface RateClass {
  kind: RowKind;
  /** Kinds come in many shapes and are slow to read, so what is asked of every row is answered here. */
  role: Role;
  isCall: boolean;
  isExecutorPass: boolean;
  /** Each row is one prompt of its thread, though the log may not show how it was cached. */
  isOnePrompt: boolean;
  from: number;
  until: number;
  model: string | null;
  minCachedPrompt: number;
  /** Null where the rows are unpriced, or have no tokens. */
  rates: Rates | null;
  /** The rates of a prompt's tokens in nano-dollars, for sharing a cost out. Zero where it is unpriced. */
  promptRates: Record<(typeof PROMPT_FIELDS)[number], number>;
  /** The rates on other models or in a batch that `ratesWith` has worked out so far. */
  otherRates: Map<string, Rates | null>;
}

/** A row that sums several passes has no one prompt, and so no place in a chain. */
export const isExecutorPass = (kind: RowKind) => kind.role === "executor" && !kind.summed;

const rateClassesByBook = new WeakMap<PriceBook, WeakMap<RowKind, RateClass[]>>();

/** The same rate class is always the same object, so that it can be a key. */
export function rateClassFinder(book: PriceBook): (kind: RowKind, time: number | null) => RateClass {
  const byKind = rateClassesByBook.get(book) ?? new WeakMap<RowKind, RateClass[]>();
  rateClassesByBook.set(book, byKind);
  return (kind, time) => {
    const known = byKind.get(kind) ?? [];
    const moment = time ?? book.periodOf(null);
    for (const rateClass of known) if (moment >= rateClass.from && moment < rateClass.until) return rateClass;
    const rates = kind.tokenless ? null : book.ratesOf(kind, moment);
    const promptRates = PROMPT_FIELDS.map((field) => [field, Number(rates?.[field] ?? 0) / Number(NANODOLLAR)]);
    const rateClass = {
      kind,
      role: kind.role,
      isCall: Boolean(kind.outcome),
      isExecutorPass: isExecutorPass(kind),
      isOnePrompt: isExecutorPass(kind) || Boolean(kind.onePass),
      from: book.periodOf(moment),
      until: book.changes.find((change) => change > moment) ?? Infinity,
      model: book.canonical(kind.model),
      minCachedPrompt: book.minCachedPrompt(kind.model),
      rates,
      promptRates: Object.fromEntries(promptRates),
      otherRates: new Map(),
    };
    byKind.set(kind, [...known, rateClass]);
    return rateClass;
  };
}

/** The rates of a rate class's rows on another model or in a batch. Null where that model had no price. */
export const ratesWith = (book: PriceBook, rateClass: RateClass, change: Partial<Pick<RowKind, "model" | "batch">>) =>
  getOrCreate(rateClass.otherRates, Object.entries(change).join(), () =>
    book.ratesOf({ ...rateClass.kind, ...change }, rateClass.from),
  );
