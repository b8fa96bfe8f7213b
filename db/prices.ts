import { and, eq } from "drizzle-orm";
import type { Discount, OwnPrice } from "@/lib/pricing/price-book";
import { rerankIfRepriced } from "./posting/ranks";
import { discounts, ownPrices } from "./schema";
import type { Store } from "./store";

/** Resolves to whether a row changed. */
function changePrices(store: Store, change: () => { changes: number }) {
  return store.write(() => {
    const { changes } = change();
    rerankIfRepriced(store);
    return changes > 0;
  });
}

export function saveOwnPrice(store: Store, { model, from = "", input, cacheRead, output, minCachedPrompt }: OwnPrice) {
  const rates = { input, cache_read: cacheRead, output, min_cached_prompt: minCachedPrompt ?? null };
  const insert = store.orm.insert(ownPrices).values({ model, from_day: from, ...rates });
  return changePrices(store, () =>
    insert.onConflictDoUpdate({ target: [ownPrices.model, ownPrices.from_day], set: rates }).run(),
  );
}

export function removeOwnPrice(store: Store, model: string, from = "") {
  const isThatPrice = and(eq(ownPrices.model, model), eq(ownPrices.from_day, from));
  return changePrices(store, () => store.orm.delete(ownPrices).where(isThatPrice).run());
}

export function saveDiscount(store: Store, { from = "", percent }: Discount) {
  const insert = store.orm.insert(discounts).values({ from_day: from, percent });
  return changePrices(store, () => insert.onConflictDoUpdate({ target: discounts.from_day, set: { percent } }).run());
}

export function removeDiscount(store: Store, from = "") {
  return changePrices(store, () => store.orm.delete(discounts).where(eq(discounts.from_day, from)).run());
}
