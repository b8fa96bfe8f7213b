// A client's own dollars include the advisor, but at the client's rates, which a contract or a stale table can scale.

import { getOrCreate } from "@/lib/collections";
import { isEvent } from "@/lib/usage/copy";
import type { Money } from "@/lib/usage/pricing/money";
import { NANODOLLAR, parseUsd, sumMoney } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { priceRow } from "@/lib/usage/pricing/price-book";
import type { UsageRow } from "@/lib/usage/row";
import type { Tokens } from "@/lib/usage/tokens";
import { writesOf } from "@/lib/usage/tokens";
import type { Merged } from "./merged";

/** Clients report floats, so their dollars are compared and rounded to a millionth. */
const MILLIONTH = 1000n * NANODOLLAR;

interface Event {
  merged: Merged;
  dollars: Money;
  /** The list price of the event's tokens. */
  price: Money;
  /** The list price if every cache write was a 1-hour one. Older events do not say which TTL their writes had. */
  priceWithLongWrites: Money;
}

/** What the client charges for each dollar of list price, as a fraction. */
type Factor = [dollars: Money, price: Money];
const AT_LIST: Factor = [parseUsd("1"), parseUsd("1")];

/** A finished copy from a transcript or the proxy says all that the response cost. */
const isSettled = ({ copies }: Merged) =>
  copies.some(({ record }) => !isEvent(record) && record.usage?.final && !record.usage.drops_advisor);

const withLongWrites = <Counts extends Tokens>(tokens: Counts): Counts => ({
  ...tokens,
  write_5m: 0,
  write_1h: writesOf(tokens),
});

/** Each amount may be a millionth off, and a factor that was taken from a cheaper event magnifies its own error. */
function fits(dollars: Money, price: Money, factor: Factor): boolean {
  const [scaled, base] = factor;
  const miss = dollars * base - price * scaled;
  return (miss < 0n ? -miss : miss) <= MILLIONTH * (factor === AT_LIST ? base : base + price);
}

/** The lowest ratio of dollars to price, as exactly as the events give it, and how many different events have it. */
function lowestRatio(events: Event[], priceOf: (event: Event) => Money) {
  const ratioOf = (event: Event): Factor => [event.dollars, priceOf(event)];
  const ceiling = (event: Event) => ((event.dollars + MILLIONTH) * AT_LIST[1]) / priceOf(event);
  const lowest = events.reduce((least, next) => (ceiling(next) < ceiling(least) ? next : least));
  const sharing = events.filter((event) => fits(event.dollars, priceOf(event), ratioOf(lowest)));
  const isAtList = fits(lowest.dollars, priceOf(lowest), AT_LIST);
  const tokens = new Set(sharing.map(({ merged }) => JSON.stringify(merged.record.usage?.iterations)));
  return { factor: isAtList ? AT_LIST : ratioOf(lowest), isShared: tokens.size > 1 };
}

/**
 * The factor of one session and model. An advisor only ever adds dollars, so the lowest ratio is the client's own
 * rate if it is under 1, or if two different events share it. For example, events at 0.8, 0.8 and 3.5 times their
 * tokens' price show a contract at 0.8, and advice in the third.
 */
function factorOf(events: Event[]): Factor {
  const asLogged = lowestRatio(events, (event) =>
    fits(event.dollars, event.priceWithLongWrites, AT_LIST) ? event.priceWithLongWrites : event.price,
  );
  if (asLogged.isShared || asLogged.factor === AT_LIST) return asLogged.factor;
  const asLongWrites = lowestRatio(events, (event) => event.priceWithLongWrites);
  if (asLongWrites.isShared) return asLongWrites.factor;
  return asLogged.factor[0] < asLogged.factor[1] ? asLogged.factor : AT_LIST;
}

/**
 * What each event's dollars hold beyond its tokens, in nano-dollars at list price. Where its model has no price, that
 * is all of them, and they stay unpriced with it. An event whose dollars show 1-hour writes is given those.
 */
export function remaindersOfEvents(records: Merged[], rowsOf: (merged: Merged) => UsageRow[], book: PriceBook) {
  const remainders = new Map<Merged, number>();
  const bySession = new Map<string, Event[]>();
  const listPrices = book.atListPrices();
  for (const merged of records) {
    const { reported_nanodollars: reported, conversation, model, id } = merged.record;
    if (!reported) continue;
    const rows = rowsOf(merged).filter(({ kind }) => !kind.tokenless);
    if (rows.some((row) => !listPrices.ratesOf(row.kind, row.time))) {
      if (!isSettled(merged)) remainders.set(merged, reported);
      continue;
    }
    const priceOf = (tokensOf: (tokens: Tokens) => Tokens) =>
      sumMoney(rows, (row) => priceRow({ ...row, tokens: tokensOf(row.tokens) }, listPrices).cost);
    const price = priceOf((tokens) => tokens);
    const priceWithLongWrites = isSettled(merged) ? price : priceOf(withLongWrites);
    const event = { merged, dollars: BigInt(reported) * NANODOLLAR, price, priceWithLongWrites };
    getOrCreate(bySession, `${listPrices.canonical(model)} ${conversation ?? id}`, () => []).push(event);
  }

  for (const events of bySession.values()) {
    const telling = events.filter(({ price }) => price > 0n);
    const factor = telling.length > 0 ? factorOf(telling) : AT_LIST;
    for (const { merged, dollars, price, priceWithLongWrites } of events) {
      const { usage } = merged.record;
      if (!usage || isSettled(merged) || fits(dollars, price, factor)) continue;
      if (fits(dollars, priceWithLongWrites, factor)) {
        merged.record.usage = { ...usage, iterations: usage.iterations.map(withLongWrites) };
        continue;
      }
      const millionths = ((dollars * factor[1]) / factor[0] - price + MILLIONTH / 2n) / MILLIONTH;
      if (millionths > 0n) remainders.set(merged, Number(millionths) * 1000);
    }
  }
  return remainders;
}
