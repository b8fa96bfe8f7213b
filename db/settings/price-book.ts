import { createHash } from "node:crypto";
import type { Connection } from "@/db/connection";
import { LISTED_MODELS } from "@/lib/usage/pricing/list-prices";
import { PriceBook } from "@/lib/usage/pricing/price-book";
import { discounts, ownPrices } from "./schema";

const LISTED = JSON.stringify(LISTED_MODELS);
const books = new WeakMap<Connection, { fingerprint: string; book: PriceBook }>();

/** The prices in force, and a text that differs whenever they do. */
export function currentPrices(store: Connection): { fingerprint: string; book: PriceBook } {
  const prices = store.orm.select().from(ownPrices).all();
  const cuts = store.orm.select().from(discounts).all();
  const fingerprint = JSON.stringify([prices, cuts]) + LISTED;
  const known = books.get(store);
  if (known?.fingerprint === fingerprint) return known;
  const book = new PriceBook(
    prices.map((price) => ({
      model: price.model,
      from: price.from_day || undefined,
      input: price.input,
      cacheRead: price.cache_read,
      output: price.output,
      minCachedPrompt: price.min_cached_prompt ?? undefined,
    })),
    cuts.map((cut) => ({ from: cut.from_day || undefined, percent: cut.percent })),
  );
  books.set(store, { fingerprint, book });
  return { fingerprint, book };
}

/** Undated rows take today's rates, so the day on which rates change counts as a change too. */
export function pricesDigest(connection: Connection) {
  const { fingerprint, book } = currentPrices(connection);
  return createHash("sha256")
    .update(fingerprint + book.periodOf(null))
    .digest("hex");
}
