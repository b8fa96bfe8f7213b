import { getOrCreate } from "@/lib/collections";
import { NANODOLLAR } from "@/lib/usage/pricing/money";
import type { PriceBook, Rates } from "@/lib/usage/pricing/price-book";
import type { Role, RowKind } from "@/lib/usage/row";
import { PROMPT_FIELDS } from "@/lib/usage/tokens";

/** A kind of row over a stretch of unchanged prices. Rows of one tariff are summed first and priced once. */
export interface Tariff {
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
  /** Those that `ratesWith` has worked out so far. */
  otherRates: Map<string, Rates | null>;
}

/** A row that sums several passes has no one prompt, and so no place in a chain. */
export const isExecutorPass = (kind: RowKind) => kind.role === "executor" && !kind.summed;

const tariffsByBook = new WeakMap<PriceBook, WeakMap<RowKind, Tariff[]>>();

/** The same tariff is always the same object, so that it can be a key. */
export function tariffFinder(book: PriceBook): (kind: RowKind, time: number | null) => Tariff {
  const byKind = tariffsByBook.get(book) ?? new WeakMap<RowKind, Tariff[]>();
  tariffsByBook.set(book, byKind);
  return (kind, time) => {
    const known = byKind.get(kind) ?? [];
    const moment = time ?? book.periodOf(null);
    for (const tariff of known) if (moment >= tariff.from && moment < tariff.until) return tariff;
    const rates = kind.tokenless ? null : book.ratesOf(kind, moment);
    const promptRates = PROMPT_FIELDS.map((field) => [field, Number(rates?.[field] ?? 0) / Number(NANODOLLAR)]);
    const tariff = {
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
    byKind.set(kind, [...known, tariff]);
    return tariff;
  };
}

/** The rates of a tariff's rows on another model or in a batch. Null where that model had no price. */
export const ratesWith = (book: PriceBook, tariff: Tariff, change: Partial<Pick<RowKind, "model" | "batch">>) =>
  getOrCreate(tariff.otherRates, Object.entries(change).join(), () =>
    book.ratesOf({ ...tariff.kind, ...change }, tariff.from),
  );
