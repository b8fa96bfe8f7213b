import * as z from "zod";
import { removeDiscount, removeOwnPrice, saveDiscount, saveOwnPrice } from "@/db/prices";
import { LIMITS } from "@/lib/limits";
import { day, decimal, wholeNumber } from "@/lib/options";
import { normalizeModelId } from "@/lib/pricing/model-id";
import { defineAction, removed } from "./action";

const model = z
  .string("It is missing.")
  .trim()
  .normalize("NFC")
  .min(1, "It is empty.")
  .max(LIMITS.labelLength)
  .transform(normalizeModelId)
  .describe("The model's id.");
const from = day.optional().describe("The first UTC day on which it holds. Without one, it always has.");
const rate = (what: string) => decimal(6, 100_000).describe(`USD per million ${what}.`);
const since = (first: string | undefined) => (first ? ` from ${first}` : "");

export const setPrice = defineAction({
  summary: "Price a model that the table lacks, or override a listed one.",
  options: z.object({
    model,
    input: rate("input tokens"),
    cache_read: rate("tokens read from the cache"),
    output: rate("output tokens"),
    from,
    min_cached_prompt: wholeNumber(1, 1_000_000).optional().describe("The shortest prompt that is cached."),
  }),
  isHeavy: true,
  async run(store, { cache_read, min_cached_prompt, ...price }) {
    await saveOwnPrice(store, { ...price, cacheRead: cache_read, minCachedPrompt: min_cached_prompt });
    return { message: `Priced ${price.model}${since(price.from)}.` };
  },
});

export const deletePrice = defineAction({
  summary: "Remove one of your own prices.",
  options: z.object({ model, from }),
  isHeavy: true,
  run: async (store, price) =>
    removed(await removeOwnPrice(store, price.model, price.from), `own price for ${price.model}${since(price.from)}`),
});

export const setDiscount = defineAction({
  summary: "Set a negotiated discount on all spend.",
  options: z.object({ percent: decimal(4, 100).describe("The discount, from 0 to 100."), from }),
  isHeavy: true,
  async run(store, discount) {
    await saveDiscount(store, discount);
    return { message: `Set a discount of ${discount.percent}%${since(discount.from)}.` };
  },
});

export const deleteDiscount = defineAction({
  summary: "Remove a discount.",
  options: z.object({ from }),
  isHeavy: true,
  run: async (store, discount) =>
    removed(await removeDiscount(store, discount.from), `discount${since(discount.from)}`),
});
