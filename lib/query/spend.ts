import { type LineSum, sumLines, sumLinesByConversation } from "@/db/sqlite/sums";
import type { Grain } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import type { Money } from "@/lib/usage/pricing/money";
import { priceRow, type Rates } from "@/lib/usage/pricing/price-book";
import type { Labels } from "@/lib/usage/row";
import type { Ledger } from "./ledger";
import type { Query } from "./query";
import { selectionOf } from "./selection";
import { type Span, spansOf } from "./spans";

/** A sum of lines, priced. */
export interface Entry extends LineSum {
  /** The first day of its day, week or month. Null when undated, or when no grain was asked for. */
  day: string | null;
  /** A moment at which its rates held. Null when undated. */
  time: number | null;
  rates: Rates | null;
  /** Null where it is unpriced, or has no tokens. */
  cost: Money | null;
}

export interface ResponseCounts {
  responses: number;
  unpriced_responses: number;
  unfinished_responses: number;
  undated_responses: number;
}

export interface Spend {
  entries: Entry[];
  counts: ResponseCounts;
}

/** Sums tokens in SQL over stretches in which no rate changes, and prices the sums. */
export async function loadSpend(
  ledger: Ledger,
  query: Query,
  split: { grain?: Grain; byConversation?: boolean } = {},
): Promise<Spend> {
  const {
    usage: { connection: store },
    book,
  } = ledger;
  const selection = selectionOf(query, book);
  const spans = await spansOf(ledger, selection, query.tz, split.grain);
  const ranges = spans.map((span) => span.range);
  const sums = await (split.byConversation || selection.conversations
    ? sumLinesByConversation(store, ranges, selection)
    : sumLines(store, ranges, selection.labels));

  const entries: Entry[] = [];
  const counts = { responses: 0, unpriced_responses: 0, unfinished_responses: 0, undated_responses: 0 };
  const selectedParts = new Map<Labels, Labels["parts"]>();
  for (const sum of sums) {
    const { day, range } = spans[sum.range] as Span;
    const time = range[0] || null;
    if (selection.rowKind?.(sum.kind) !== false) {
      entries.push(Object.assign(sum, { day, time }, priceRow({ kind: sum.kind, tokens: sum.tokens, time }, book)));
    }
    if (sum.responses === 0) continue;
    const parts = getOrCreate(selectedParts, sum.labels, () =>
      sum.labels.parts.filter(([role, model]) => selection.rowKind?.({ role, model }) !== false),
    );
    if (selection.rowKind && parts.length === 0) continue;
    counts.responses += sum.responses;
    counts.unfinished_responses += sum.unfinished;
    if (time === null) counts.undated_responses += sum.responses;
    if (parts.some(([, model]) => !book.priceOf(model, time))) counts.unpriced_responses += sum.responses;
  }
  return { entries, counts };
}
