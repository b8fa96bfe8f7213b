import { dataOptions } from "@/lib/query/query";
import { LISTED_BY_ID, PRICES_CHECKED_ON, type Price } from "@/lib/usage/pricing/list-prices";
import { defineReport } from "./report";

const rowOf = (model: string, price: Price, minCachedPrompt: number, source: string, own: boolean) => ({
  model,
  from: price.from ?? null,
  input_usd: price.input,
  cache_read_usd: price.cacheRead,
  output_usd: price.output,
  min_cached_prompt: minCachedPrompt,
  source,
  own,
});

export const prices = defineReport({
  summary: "The price table in USD per million tokens, with your own prices and discounts.",
  options: dataOptions,
  tables: ["prices", "discounts"],
  run: async ({ book }) => ({
    checked_on: PRICES_CHECKED_ON,
    prices: [
      ...book.ownPrices.map((price) => rowOf(price.model, price, book.minCachedPrompt(price.model), "your own", true)),
      ...[...LISTED_BY_ID].flatMap(([model, listed]) =>
        listed.prices.map((price) => rowOf(model, price, listed.minCachedPrompt, listed.source, false)),
      ),
    ],
    discounts: book.discounts.map(({ from, percent }) => ({ from: from ?? null, percent })),
  }),
});
