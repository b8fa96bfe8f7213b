import * as z from "zod";
import { listed, sentences } from "@/lib/format";
import { LIMITS } from "@/lib/limits";
import { day, decimal, wholeNumber } from "@/lib/options";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { fastIdOf, isFastId, normalizeModelId, withMaker } from "@/lib/usage/pricing/model-id";
import { type Action, defineAction, removed } from "./action";

/** Fast mode has a price of its own, so its ending stays. */
const priceIdOf = (name: string) => (isFastId(name) ? fastIdOf(normalizeModelId(name)) : normalizeModelId(name));

const model = z
  .string("It is missing.")
  .trim()
  .normalize("NFC")
  .min(1, "It is empty.")
  .max(LIMITS.labelLength)
  .transform(priceIdOf)
  .describe("The model's id, or its name as the pages show it.");
const from = day.optional().describe("The first UTC day on which it holds. Without one, it always has.");
const rate = (what: string) => decimal(6, 100_000, "$").describe(`USD per million ${what}.`);
const since = (first: string | undefined) => (first ? ` from ${first}` : "");

const fullId = (name: string) => priceIdOf(withMaker(name));

/** A name without "claude-" means the model's full id, unless a gateway logs it under that very name. */
async function idToPrice(ledger: Ledger, name: string): Promise<string> {
  if (fullId(name) === name) return name;
  const entries = await loadEntries(ledger, { tz: "UTC", filter: [] });
  return entries.some(({ kind }) => kind.model && normalizeModelId(kind.model) === normalizeModelId(name))
    ? name
    : fullId(name);
}

/** A price settles what an event's dollars leave over, and the order of conversations, so the store catches up with it. */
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
    const logged = await ledger.usage.values("model");
    const isUsed = logged.some((model) => normalizeModelId(model) === normalizeModelId(id));
    const unpriced = logged.filter((model) => !ledger.book.priceOf(model, null)).slice(0, 3);
    return {
      message: isUsed
        ? `Priced ${id}${since(price.from)}.`
        : sentences(
            `The price of ${id} is saved, but it changes nothing: no logged response has that model.`,
            unpriced.length > 0 && `The logs have no price for ${listed(unpriced)}.`,
          ),
      changes_nothing: !isUsed,
    };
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
