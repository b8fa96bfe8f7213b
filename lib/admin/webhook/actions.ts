import * as z from "zod";
import { defineAction, removed } from "@/lib/admin/action";
import { WEEKDAYS } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { sentenceCase } from "@/lib/format";
import { LIMITS } from "@/lib/limits";
import { isSafeUrl } from "@/lib/loopback";
import { oneOf, shortName, timeZone } from "@/lib/options";
import type { WebhookOwner, WebhookSettings } from "@/lib/query/settings-store";
import { webhooksIn } from "./deliver";
import { awaitTurn, post } from "./post";
import { scheduleIn } from "./schedule";
import { isTeams } from "./services";

const ownerOptions = z.object({
  team: z
    .string()
    .trim()
    .min(1)
    .max(LIMITS.labelLength)
    .optional()
    .describe("For this team's alerts, in place of the main webhook."),
  budget: shortName.optional().describe("For this budget's alerts, in place of its team's or the main webhook."),
});

/** Undefined stands for the main webhook. */
function ownerIn({ team, budget }: z.output<typeof ownerOptions>): WebhookOwner | undefined {
  if (team && budget) throw new LedgerError("invalid_request", "Give a team or a budget, and not both.");
  return team ? { owner: "team", name: team } : budget ? { owner: "budget", name: budget } : undefined;
}

const urlOf = async (settings: WebhookSettings, of: WebhookOwner | undefined) =>
  (await webhooksIn(settings)).find(({ owner, name }) => owner === of?.owner && name === of?.name)?.url;

export const showWebhook = defineAction({
  changesNothing: true,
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
      own: (await settings.listOwnWebhooks()).map(({ url: own, ...of }) => ({ ...of, host: new URL(own).host })),
    };
  },
});

export const setWebhook = defineAction({
  summary: "Set a webhook of Slack, Teams or Discord, for all alerts or for a team's or a budget's.",
  options: ownerOptions.extend({
    url: z
      .string("It is missing.")
      .trim()
      .max(2000)
      .refine(isSafeUrl, "It must be an https URL, or http on loopback, with no user name.")
      .describe("The webhook's URL."),
  }),
  async run({ settings }, { url, ...whose }) {
    const of = ownerIn(whose);
    if (whose.budget && !(await settings.listBudgets()).some(({ name }) => name === whose.budget))
      throw new LedgerError("not_found", `There is no budget "${whose.budget}".`);
    await settings.saveWebhook(url, of);
    return { message: `Alerts${of ? ` of the ${of.owner} "${of.name}"` : ""} will be sent to ${new URL(url).host}.` };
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
  summary: "Remove a webhook.",
  options: ownerOptions,
  async run({ settings }, whose) {
    const url = await urlOf(settings, ownerIn(whose));
    await settings.saveWebhook(undefined, ownerIn(whose));
    return removed(Boolean(url), "webhook");
  },
});

export const testWebhook = defineAction({
  changesNothing: true,
  summary: "Send a test message to a webhook.",
  options: ownerOptions,
  async run({ settings }, whose) {
    const url = await urlOf(settings, ownerIn(whose));
    if (!url) throw new LedgerError("not_found", "There is no webhook.");
    const failure =
      (await awaitTurn(settings, url)) ??
      (await post(settings, url, [{ text: "Advisor Ledger will send its alerts here." }]));
    if (failure) throw new LedgerError("upstream", failure.error);
    await settings.forgetFailedDeliveries((await settings.listFailedDeliveries()).map(({ key }) => key));
    return {
      message: `Sent a test message.${isTeams(url) ? " Teams accepts a message before it posts it, so look for it in the channel." : ""}`,
    };
  },
});
