import type { Line } from "@/lib/message";
import type { WebhookSettings } from "@/lib/query/settings-store";
import { awaitTurn, post } from "./post";

/** A message that is due. It is sent once for its key, however often it is offered and by however many processes. */
export interface Notice {
  key: string;
  /** A function is called only when the message is about to be sent. */
  text: string | (() => Promise<Line[]>);
  /** The key of a message that, once sent, leaves this one nothing to say. */
  unlessSent?: string;
}

async function isWaiting(settings: WebhookSettings, { key, unlessSent }: Notice, now: number) {
  if (unlessSent && (await settings.findDelivery(unlessSent))?.error === null) return false;
  const tried = await settings.findDelivery(key);
  return !tried || (tried.retry_at !== null && tried.retry_at <= now);
}

/** `due` holds every message that is due now, so the failure of any other is forgotten. Resolves to the new errors. */
export async function deliver(settings: WebhookSettings, url: string, due: Notice[], now: number): Promise<string[]> {
  const failed = (await settings.listFailedDeliveries()).map(({ key }) => key);
  const outdated = failed.filter((key) => !due.some((notice) => notice.key === key));
  if (outdated.length > 0) await settings.forgetFailedDeliveries(outdated);

  const errors = [];
  for (const notice of due) {
    if (!(await isWaiting(settings, notice, now))) continue;
    const lines = typeof notice.text === "string" ? [{ text: notice.text }] : await notice.text();
    if (await awaitTurn(settings)) break;
    if (!(await settings.claimDelivery(notice.key, now))) {
      await settings.holdWebhook(0);
      continue;
    }
    const failure = await post(settings, url, lines);
    if (!failure) continue;
    const { error, retryInMs } = failure;
    await settings.saveDelivery({ key: notice.key, error, retry_at: retryInMs === null ? null : now + retryInMs });
    errors.push(error);
    if (retryInMs !== null) break;
  }
  return errors;
}
