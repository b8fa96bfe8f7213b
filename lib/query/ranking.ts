import type { Ledger } from "./ledger";
import type { Query } from "./query";
import { selectionOf } from "./selection";
import { spansOf } from "./spans";
import { loadSpend } from "./spend";
import { tallyBy } from "./tally";

/** The costliest values of a dimension, however many it has. The store ranks them, and only those are priced here. */
export async function loadRanking(
  ledger: Ledger,
  query: Query,
  dimension: string,
  { search, limit }: { search?: string; limit: number },
) {
  const selection = await selectionOf(ledger, query);
  const ranges = (await spansOf(ledger, selection, query.tz, undefined)).map((span) => span.range);
  const values = await ledger.usage.costliest({ ...selection, ranges }, dimension, {
    book: ledger.book,
    search,
    limit,
  });
  if (values.length === 0) return [];
  const filter = [
    ...query.filter.filter(({ name }) => name !== dimension),
    ...values.map((value) => ({ name: dimension, value })),
  ];
  const { entries } = await loadSpend(ledger, { ...query, filter }, { by: [dimension] });
  return tallyBy(entries, (entry) => [entry.by[dimension] ?? null]).map(({ key: [value], items, sum }) => ({
    value,
    entries: items,
    sum,
  }));
}
