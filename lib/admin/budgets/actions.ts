import * as z from "zod";
import { isLoopback } from "@/lib/admin/access/loopback";
import { defineAction, removed } from "@/lib/admin/action";
import { LedgerError } from "@/lib/errors";
import { decimal, shortName, timeZone } from "@/lib/options";
import { filters, filterText } from "@/lib/query/query";
import { postToWebhook } from "./alerts";

const name = shortName.describe("The budget's name.");

export const setBudget = defineAction({
  summary: "Set a monthly budget, a ceiling on the truncation rate, or both.",
  options: z
    .object({
      name,
      monthly_usd: decimal(6, 1e9)
        .refine((amount) => Number(amount) > 0, "It must be more than 0.")
        .optional()
        .describe("The month's limit in USD."),
      max_truncation_percent: decimal(4, 100).optional().describe("The ceiling on the month's truncation rate."),
      filter: filters.prefault([]).describe("DIMENSION=VALUE. Repeatable."),
      tz: timeZone.default("UTC").describe("The time zone of its months."),
    })
    .refine(
      (budget) => budget.monthly_usd || budget.max_truncation_percent,
      "Give a monthly limit, a truncation ceiling, or both.",
    ),
  async run({ settings }, { monthly_usd, max_truncation_percent, filter, ...budget }) {
    await settings.saveBudget({
      ...budget,
      monthly_usd: monthly_usd ?? null,
      max_truncation_percent: max_truncation_percent ? Number(max_truncation_percent) : null,
      filter: filter.map(filterText),
    });
    return { message: `Set the budget "${budget.name}".` };
  },
});

export const deleteBudget = defineAction({
  summary: "Remove a budget.",
  options: z.object({ name }),
  run: async ({ settings }, budget) => removed(await settings.removeBudget(budget.name), `budget "${budget.name}"`),
});

function isSafeWebhook(text: string): boolean {
  const url = URL.parse(text);
  return (
    url !== null &&
    !url.username &&
    (url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url.hostname)))
  );
}

export const showWebhook = defineAction({
  summary: "The webhook's host and its latest error. The rest of its URL is a secret.",
  options: z.object({}),
  async run({ settings }) {
    const { url, error } = await settings.readWebhook();
    return { host: url ? new URL(url).host : null, error: error ?? null };
  },
});

export const setWebhook = defineAction({
  summary: "Set the Slack-compatible webhook that budgets report to.",
  options: z.object({
    url: z
      .string("It is missing.")
      .trim()
      .max(2000)
      .refine(isSafeWebhook, "It must be an https URL, or http on loopback, with no user name.")
      .describe("The webhook's URL."),
  }),
  async run({ settings }, { url }) {
    await settings.saveWebhook(url);
    return { message: `Budgets will report to ${new URL(url).host}.` };
  },
});

export const deleteWebhook = defineAction({
  summary: "Remove the webhook.",
  options: z.object({}),
  async run({ settings }) {
    const { url } = await settings.readWebhook();
    await settings.saveWebhook(undefined);
    return removed(Boolean(url), "webhook");
  },
});

export const testWebhook = defineAction({
  summary: "Send a test message to the webhook.",
  options: z.object({}),
  async run({ settings }) {
    const { url } = await settings.readWebhook();
    if (!url) throw new LedgerError("not_found", "There is no webhook.");
    await postToWebhook(url, "Advisor Ledger will report budgets here.");
    return { message: "Sent a test message." };
  },
});
