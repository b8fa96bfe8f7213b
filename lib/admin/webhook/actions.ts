import * as z from "zod";
import { isSafeUrl } from "@/lib/admin/access/loopback";
import { defineAction, removed } from "@/lib/admin/action";
import { WEEKDAYS } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { sentenceCase } from "@/lib/format";
import { oneOf, timeZone } from "@/lib/options";
import { awaitTurn, post } from "./post";
import { scheduleIn } from "./schedule";

export const showWebhook = defineAction({
  summary: "The webhook's host and latest error, and the digest's day. The rest of its URL is a secret.",
  options: z.object({}),
  async run({ settings }) {
    const url = await settings.readWebhook();
    const failed = (await settings.listFailedDeliveries()).at(-1);
    return {
      host: url ? new URL(url).host : null,
      error: failed?.error ?? null,
      will_retry: Boolean(failed?.retry_at),
      digest: await scheduleIn(settings),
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

export const scheduleDigest = defineAction({
  summary: "Set the day and time zone of the weekly digest. What is left out stays as it is.",
  options: z.object({
    day: z.string().trim().toLowerCase().pipe(oneOf(WEEKDAYS)).optional().describe("A weekday. At first, monday."),
    tz: timeZone.optional().describe("The zone of the digest's and the alerts' days. At first, the server's."),
  }),
  async run({ settings }, given) {
    const before = await scheduleIn(settings);
    const { day = before.day, tz = before.tz } = given;
    await settings.saveDigestSchedule({ day, tz });
    return { message: `The digest will be sent on ${sentenceCase(day)}s at 09:00, ${tz} time.` };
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
      (await awaitTurn(settings)) ??
      (await post(settings, url, [{ text: "Advisor Ledger will send its alerts here." }]));
    if (failure) throw new LedgerError("upstream", failure.error);
    await settings.forgetFailedDeliveries((await settings.listFailedDeliveries()).map(({ key }) => key));
    return { message: "Sent a test message." };
  },
});
