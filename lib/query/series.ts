import { sumLinesByClass, sumLinesByConversation } from "@/db/sqlite/sums";
import { daysFromTo, firstDaysIn, type Grain } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { priceRow } from "@/lib/usage/pricing/price-book";
import { datedDays, type Ledger } from "./ledger";
import type { Query } from "./query";
import { selectionOf } from "./selection";
import { type Span, spansOf } from "./spans";
import { tally } from "./tally";

const MOST_BARS = 120;

/** Spend in steps that fit a chart, with a step for the quiet days too. */
export async function loadSeries(ledger: Ledger, query: Query) {
  const {
    usage: { connection: store },
    book,
  } = ledger;
  const dated = await datedDays(ledger, query.tz);
  const from = query.from ?? dated?.from;
  const to = query.to ?? dated?.to;
  const length = from && to ? daysFromTo(from, to) : 0;
  const grain: Grain = length <= MOST_BARS ? "day" : length <= 7 * MOST_BARS ? "week" : "month";

  const selection = selectionOf(query, book);
  const spans = (await spansOf(ledger, selection, query.tz, grain)).filter((span) => span.day);
  const ranges = spans.map((span) => span.range);
  const sums = await (selection.conversations
    ? sumLinesByConversation(store, ranges, selection)
    : sumLinesByClass(store, ranges, selection.labels));
  const priced = sums
    .filter((sum) => selection.rowKind?.(sum.kind) !== false)
    .map((sum) => {
      const { day, range } = spans[sum.range] as Span;
      return Object.assign(sum, { day }, priceRow({ kind: sum.kind, tokens: sum.tokens, time: range[0] }, book));
    });
  const byDay = groupBy(priced, (sum) => sum.day);
  const days = from && to && priced.length > 0 ? firstDaysIn(from, to, grain) : [];
  return { grain, steps: days.map((day) => ({ day, sum: tally(byDay.get(day) ?? []) })) };
}
