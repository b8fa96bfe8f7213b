import * as z from "zod";
import { isSafeUrl } from "@/lib/admin/access/loopback";
import { defineAction, removed } from "@/lib/admin/action";
import { LedgerError } from "@/lib/errors";
import { awaitTurn, post } from "./post";

export const showWebhook = defineAction({
  summary: "The webhook's host and its latest error. The rest of its URL is a secret.",
  options: z.object({}),
  async run({ settings }) {
    const url = await settings.readWebhook();
    const failed = (await settings.listFailedDeliveries()).at(-1);
    return {
      host: url ? new URL(url).host : null,
      error: failed?.error ?? null,
      will_retry: Boolean(failed?.retry_at),
    };
  },
});

export const setWebhook = defineAction({
  summary: "Set the Slack-compatible webhook that alerts are sent to.",
  options: z.object({
    url: z
      .string("It is missing.")
      .trim()
      .max(2000)
      .refine(isSafeUrl, "It must be an https URL, or http on loopback, with no user name.")
      .describe("The webhook's URL."),
  }),
  async run({ settings }, { url }) {
    await settings.saveWebhook(url);
    return { message: `Alerts will be sent to ${new URL(url).host}.` };
  },
});

export const deleteWebhook = defineAction({
  summary: "Remove the webhook.",
  options: z.object({}),
  async run({ settings }) {
    const url = await settings.readWebhook();
    await settings.saveWebhook(undefined);
    return removed(Boolean(url), "webhook");
  },
});

export const testWebhook = defineAction({
  summary: "Send a test message to the webhook.",
  options: z.object({}),
  async run({ settings }) {
    const url = await settings.readWebhook();
    if (!url) throw new LedgerError("not_found", "There is no webhook.");
    const failure =
      (await awaitTurn(settings)) ?? (await post(settings, url, "Advisor Ledger will send its alerts here."));
    if (failure) throw new LedgerError("upstream", failure.error);
    await settings.forgetFailedDeliveries((await settings.listFailedDeliveries()).map(({ key }) => key));
    return { message: "Sent a test message." };
  },
});
