import { groupBy } from "@/lib/collections";
import type { Line } from "@/lib/message";
import type { WebhookOwner, WebhookSettings } from "@/lib/query/settings-store";
import { awaitTurn, post } from "./post";

/** A message that is due. It is sent once for its key, however often it is offered and by however many processes. */
export interface Notice {
  key: string;
  /** Called only when the message is about to be sent. */
  lines(): Promise<Line[]>;
  /** Whose it is, which decides its webhook. */
  about?: { budget?: string; filter: string[] };
  /** The key of a message that, once sent, leaves this one nothing to say. */
  unlessSent?: string;
}

async function isWaiting(settings: WebhookSettings, { key, unlessSent }: Notice, now: number) {
  if (unlessSent && (await settings.findDelivery(unlessSent))?.error === null) return false;
  const tried = await settings.findDelivery(key);
  return !tried || (tried.retry_at !== null && tried.retry_at <= now);
}

/** The main webhook first, if there is one, and then those of budgets and teams. */
export async function webhooksIn(settings: WebhookSettings): Promise<(Partial<WebhookOwner> & { url: string })[]> {
  const url = await settings.readWebhook();
  return [...(url ? [{ url }] : []), ...(await settings.listOwnWebhooks())];
}

/** An alert goes to its budget's webhook, or else to its team's, or else to the main one. */
function webhookFor({ about }: Notice, webhooks: Awaited<ReturnType<typeof webhooksIn>>) {
  const teams = about?.filter.filter((one) => one.startsWith("team=")) ?? [];
  return (
    webhooks.find(({ owner, name }) => owner === "budget" && name === about?.budget) ??
    webhooks.find(({ owner, name }) => owner === "team" && teams.join() === `team=${name}`) ??
    webhooks.find(({ owner }) => !owner)
  );
}

/** `due` holds every message that is due now, so the failure of any other is forgotten. Resolves to the new errors. */
export async function deliver(settings: WebhookSettings, due: Notice[], now: number): Promise<string[]> {
  const failed = (await settings.listFailedDeliveries()).map(({ key }) => key);
  const outdated = failed.filter((key) => !due.some((notice) => notice.key === key));
  if (outdated.length > 0) await settings.forgetFailedDeliveries(outdated);

  const webhooks = await webhooksIn(settings);
  const errors: string[] = [];
  async function sendTo({ url, owner }: (typeof webhooks)[number], notices: Notice[]) {
    for (const notice of notices) {
      if (!(await isWaiting(settings, notice, now))) continue;
      const lines = await notice.lines();
      if (await awaitTurn(settings, url)) return;
      if (!(await settings.claimDelivery(notice.key, now))) {
        await settings.holdWebhook(url, 0);
        continue;
      }
      const failure = await post(settings, url, lines);
      if (!failure) continue;
      const { retryInMs } = failure;
      const error = owner ? `${failure.error} It is a ${owner}'s own, at ${new URL(url).host}.` : failure.error;
      await settings.saveDelivery({ key: notice.key, error, retry_at: retryInMs === null ? null : now + retryInMs });
      errors.push(error);
      if (retryInMs !== null) return;
    }
  }
  // One webhook that is slow or down holds up no other.
  const byWebhook = groupBy(due, (notice) => webhookFor(notice, webhooks));
  await Promise.all([...byWebhook].map(([webhook, notices]) => webhook && sendTo(webhook, notices)));
  return errors;
}
