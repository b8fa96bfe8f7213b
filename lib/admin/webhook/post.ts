import { setTimeout as sleep } from "node:timers/promises";
import { DAY_MS } from "@/lib/calendar";
import { duration } from "@/lib/format";
import type { Line } from "@/lib/message";
import { fetchOut } from "@/lib/outgoing";
import type { WebhookSettings } from "@/lib/query/settings-store";
import { postsFor } from "./services";

const TIMEOUT_MS = 10_000;
/** Slack takes one message a second. */
const SPACING_MS = 1000;
const RETRY_MS = 120_000;

export interface Failure {
  error: string;
  /** Null where the webhook refused the message, so that sending it again would not help. */
  retryInMs: number | null;
}

/** Retry-After holds seconds or a date. */
function askedWaitMs(response: Response | undefined): number | undefined {
  const asked = response?.headers.get("retry-after") ?? "";
  const ms = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.min(Math.max(ms, SPACING_MS), DAY_MS);
}

/** Slack answers with a short code, and others with a JSON message. An answer that echoes the secret URL is left out. */
async function reasonIn(response: Response, url: URL): Promise<string> {
  const reader = response.body?.getReader();
  const start = await reader?.read().catch(() => undefined);
  await reader?.cancel().catch(() => undefined);
  const body = new TextDecoder().decode(start?.value).trim();
  const reason = /"(?:message|error)"\s*:\s*"([^"]+)"/.exec(body)?.[1] ?? body;
  const secrets = `${url.pathname}${url.search}`.split(/[/?&=]/).filter((part) => part.length > 8);
  const isShown = /^[^<{\p{Cc}]{1,200}$/u.test(reason) && !secrets.some((secret) => reason.includes(secret));
  return isShown ? ` (${reason})` : "";
}

/** Waits until this process may post. Fails where the webhook has asked for a longer pause. */
export async function awaitTurn(settings: WebhookSettings, url: string): Promise<Failure | undefined> {
  for (;;) {
    const wait = await settings.takeWebhookTurn(url, TIMEOUT_MS);
    if (wait === 0) return undefined;
    if (wait > TIMEOUT_MS)
      return { error: `The webhook asked for a pause of another ${duration(wait)}.`, retryInMs: wait };
    await sleep(Math.min(wait, SPACING_MS));
  }
}

/** Posts one message, after `awaitTurn`. The URL is a secret, so no failure repeats it. */
export async function post(settings: WebhookSettings, url: string, lines: Line[]): Promise<Failure | undefined> {
  const { target, bodies } = postsFor(url, lines);
  for (const body of bodies) {
    const failure = await postOne(settings, url, target, body);
    if (failure) return failure;
  }
  return undefined;
}

async function postOne(
  settings: WebhookSettings,
  url: string,
  target: URL,
  body: object,
): Promise<Failure | undefined> {
  const response = await fetchOut(target, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
  const askedWait = askedWaitMs(response);
  await settings.holdWebhook(url, askedWait ?? SPACING_MS);
  if (!response) return { error: "The webhook could not be reached.", retryInMs: RETRY_MS };
  const reason = await reasonIn(response, new URL(url));
  if (response.ok) return undefined;
  const mayPass = response.status >= 500 || [408, 429].includes(response.status);
  return {
    error: `The webhook answered ${response.status}${reason}.`,
    retryInMs: mayPass ? (askedWait ?? RETRY_MS) : null,
  };
}
