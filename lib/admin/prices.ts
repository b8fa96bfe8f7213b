import * as z from "zod";
import { LIMITS } from "@/lib/limits";
import { day, decimal, wholeNumber } from "@/lib/options";
import type { Ledger } from "@/lib/query/ledger";
import { loadSpend } from "@/lib/query/spend";
import { normalizeModelId, withMaker } from "@/lib/usage/pricing/model-id";
import { type Action, defineAction, removed } from "./action";

const model = z
  .string("It is missing.")
  .trim()
  .normalize("NFC")
  .min(1, "It is empty.")
  .max(LIMITS.labelLength)
  .transform(normalizeModelId)
  .describe("The model's id, or its name as the pages show it.");
const from = day.optional().describe("The first UTC day on which it holds. Without one, it always has.");
const rate = (what: string) => decimal(6, 100_000, "$").describe(`USD per million ${what}.`);
const since = (first: string | undefined) => (first ? ` from ${first}` : "");

const fullId = (name: string) => normalizeModelId(withMaker(name));

/** A name without "claude-" means the model's full id, unless a gateway logs it under that very name. */
async function idToPrice(ledger: Ledger, name: string): Promise<string> {
  if (fullId(name) === name) return name;
  const { entries } = await loadSpend(ledger, { tz: "UTC", filter: [] });
  return entries.some(({ kind }) => kind.model && normalizeModelId(kind.model) === name) ? name : fullId(name);
}

/** Conversations are kept in order of cost, so a change of price has the store sort them again. */
function repricing<Schema extends z.ZodObject, Result>(action: Action<Schema, Result>) {
  return defineAction<Schema, Result>({
    ...action,
    isHeavy: true,
    async run(ledger, options) {
      const result = await action.run(ledger, options);
      await ledger.usage.catchUp();
      return result;
    },
  });
}

export const setPrice = repricing({
  summary: "Price a model that the table lacks, or override a listed one.",
  options: z.object({
    model,
    input: rate("input tokens"),
    cache_read: rate("tokens read from the cache"),
    output: rate("output tokens"),
    from,
    min_cached_prompt: wholeNumber(1, 1_000_000).optional().describe("The shortest prompt that is cached."),
  }),
  async run(ledger, { cache_read, min_cached_prompt, ...price }) {
    const id = await idToPrice(ledger, price.model);
    await ledger.settings.saveOwnPrice({
      ...price,
      model: id,
      cacheRead: cache_read,
      minCachedPrompt: min_cached_prompt,
    });
    return { message: `Priced ${id}${since(price.from)}.` };
  },
});

export const deletePrice = repricing({
  summary: "Remove one of your own prices.",
  options: z.object({ model, from }),
  run: async ({ settings }, price) =>
    removed(
      (await settings.removeOwnPrice(price.model, price.from)) ||
        (await settings.removeOwnPrice(fullId(price.model), price.from)),
      `own price for ${price.model}${since(price.from)}`,
    ),
});

export const setDiscount = repricing({
  summary: "Set a negotiated discount on all spend.",
  options: z.object({ percent: decimal(4, 100, "%").describe("The discount, from 0 to 100."), from }),
  async run({ settings }, discount) {
    await settings.saveDiscount(discount);
    return { message: `Set a discount of ${discount.percent}%${since(discount.from)}.` };
  },
});

export const deleteDiscount = repricing({
  summary: "Remove a discount.",
  options: z.object({ from }),
  run: async ({ settings }, discount) =>
    removed(await settings.removeDiscount(discount.from), `discount${since(discount.from)}`),
});
