import * as z from "zod";
import { defineAction, removed } from "@/lib/admin/action";
import { LedgerError } from "@/lib/errors";
import { decimal, manyTexts, onOrOff, shortName, timeZone } from "@/lib/options";
import { filters, filterText } from "@/lib/query/query";
import { alertKey } from "./alerts";

const name = shortName.describe("The budget's name.");

/** What is left out stays as it was, so taking something away needs a word. */
const orNone = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((given) => (given === "none" ? null : given), schema.nullable()).optional();

const changed = <Value>(given: Value | undefined, earlier: Value) => (given === undefined ? earlier : given);

export const setBudget = defineAction({
  summary: "Set a monthly budget, a ceiling on the truncation rate, or both. What you leave out stays as it was.",
  options: z.object({
    name,
    monthly_usd: orNone(
      decimal(6, 1e9, "$").refine((amount) => Number(amount) > 0, "It must be more than 0."),
    ).describe("The month's limit in USD, or none."),
    max_truncation_percent: orNone(decimal(4, 100, "%").transform(Number)).describe(
      "The ceiling on the month's truncation rate, or none.",
    ),
    filter: manyTexts
      .transform((texts): string | string[] => texts.filter((text) => text !== "none"))
      .pipe(filters)
      .optional()
      .describe("DIMENSION=VALUE, or none. Repeatable."),
    only_new: onOrOff.optional().describe("Refuse a name that is in use, instead of changing that budget."),
    tz: timeZone.optional().describe("The time zone in which its month starts and ends."),
  }),
  async run({ settings }, given) {
    const earlier = (await settings.listBudgets()).find((budget) => budget.name === given.name);
    if (earlier && given.only_new)
      throw new LedgerError(
        "conflict",
        `There is a budget named "${given.name}" already. Change that one, or choose another name.`,
      );
    const budget = {
      name: given.name,
      monthly_usd: changed(given.monthly_usd, earlier?.monthly_usd ?? null),
      max_truncation_percent: changed(given.max_truncation_percent, earlier?.max_truncation_percent ?? null),
      filter: given.filter?.map(filterText) ?? earlier?.filter ?? [],
      tz: given.tz ?? earlier?.tz ?? "UTC",
    };
    if (budget.monthly_usd === null && budget.max_truncation_percent === null)
      throw new LedgerError("invalid_request", "Give a monthly limit, a truncation ceiling, or both.");
    await settings.saveBudget(budget);

    // A threshold that has moved may alert again.
    const coversOther = budget.tz !== earlier?.tz || String(budget.filter) !== String(earlier.filter);
    if (coversOther || budget.monthly_usd !== earlier?.monthly_usd) {
      for (const threshold of ["near", "maybe", "over"])
        await settings.forgetDeliveries(alertKey(budget.name, threshold));
    }
    if (coversOther || budget.max_truncation_percent !== earlier?.max_truncation_percent)
      await settings.forgetDeliveries(alertKey(budget.name, "truncation"));
    return { message: `${earlier ? "Changed" : "Set"} the budget "${budget.name}".` };
  },
});

export const deleteBudget = defineAction({
  summary: "Remove a budget.",
  options: z.object({ name }),
  async run({ settings }, budget) {
    const wasThere = await settings.removeBudget(budget.name);
    await settings.forgetDeliveries(alertKey(budget.name));
    return removed(wasThere, `budget "${budget.name}"`);
  },
});
