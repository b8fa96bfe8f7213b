import { and, eq } from "drizzle-orm";
import type { PriceSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { currentPrices } from "./price-book";
import { discounts, ownPrices } from "./schema";

export function priceSettings(connection: Connection): PriceSettings {
  const { orm } = connection;
  const change = (statement: { run(): { changes: number } }) => connection.write(() => statement.run().changes > 0);
  return {
    priceBook: async () => currentPrices(connection).book,
    saveOwnPrice({ model, from = "", input, cacheRead, output, minCachedPrompt }) {
      const rates = { input, cache_read: cacheRead, output, min_cached_prompt: minCachedPrompt ?? null };
      const insert = orm.insert(ownPrices).values({ model, from_day: from, ...rates });
      return change(insert.onConflictDoUpdate({ target: [ownPrices.model, ownPrices.from_day], set: rates }));
    },
    removeOwnPrice: (model, from = "") =>
      change(orm.delete(ownPrices).where(and(eq(ownPrices.model, model), eq(ownPrices.from_day, from)))),
    saveDiscount: ({ from = "", percent }) =>
      change(
        orm
          .insert(discounts)
          .values({ from_day: from, percent })
          .onConflictDoUpdate({ target: discounts.from_day, set: { percent } }),
      ),
    removeDiscount: (from = "") => change(orm.delete(discounts).where(eq(discounts.from_day, from))),
  };
}
