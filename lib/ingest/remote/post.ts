import pRetry, { AbortError } from "p-retry";
import { LedgerError } from "@/lib/errors";
import type { ImportSummary } from "@/lib/ingest/types";
import { fetchOut } from "@/lib/outgoing";

export interface LedgerServer {
  url: string;
  token?: string;
  /** The name under which this sender's batches show, as one import a day. */
  sender: string;
  /** Where its lines go. By default they are records of logs. */
  route?: "imports" | "scores";
  /** Present where the records were made under another token, so that they do not take this one's person. */
  inherited?: { user?: string };
}

const TIMEOUT_MS = 60_000;

/** A failure that lasts until someone mends it, such as a revoked token. */
export class Refusal extends LedgerError {}

/** Throws for an address that no request could go to. "localhost:3000" is a URL too, with the scheme "localhost". */
export function apiUrl(url: string, route: string): URL {
  const target = URL.canParse(url) ? new URL(url) : undefined;
  if (!target || !/^https?:$/.test(target.protocol) || target.username || target.password)
    throw new Refusal(
      "invalid_request",
      "The server's address must be a URL such as http://localhost:3000, with no user name or password.",
    );
  target.pathname = target.pathname.replace(/(?:\/api\/v1(?:\/imports)?)?\/?$/, "/api/v1") + route;
  target.search = "";
  return target;
}

export function importsUrl({ url, sender, route = "imports", inherited }: LedgerServer): URL {
  const target = apiUrl(url, `/${route}`);
  target.search = new URLSearchParams({ sender }).toString();
  if (inherited && route === "imports") target.searchParams.set("token_user", "false");
  if (inherited?.user && route === "imports") target.searchParams.set("user", inherited.user);
  return target;
}

/** `failure` is what to throw where the body is not the answer that was expected. */
export async function postTo(target: URL, token: string | undefined, body: string, type: string, signal?: AbortSignal) {
  const response = await fetchOut(target, {
    method: "POST",
    headers: { "content-type": type, ...(token && { authorization: `Bearer ${token}` }) },
    body,
    redirect: "manual",
    signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
  }).catch(() => {
    throw new LedgerError("upstream", `${target.origin} could not be reached.`);
  });
  const answer = await response.json().catch(() => undefined);
  const { status } = response;
  const message = `${target.origin} answered ${status}: ${answer?.error?.message ?? "it does not look like Advisor Ledger."}`;
  const mayPass = status >= 500 || status === 408 || status === 429;
  return {
    // A batch of which nothing could be used is answered 422, with the reasons. Sending it again would not help.
    body: response.ok || status === 422 ? answer : undefined,
    get failure() {
      return mayPass ? new LedgerError("upstream", message) : new AbortError(new Refusal("upstream", message));
    },
  };
}

async function post(
  target: URL,
  token: string | undefined,
  lines: string,
  signal?: AbortSignal,
): Promise<ImportSummary> {
  const answer = await postTo(target, token, lines, "application/x-ndjson", signal);
  if (typeof (answer.body?.responses_new ?? answer.body?.scores_stored) !== "number") throw answer.failure;
  return answer.body;
}

/** Resolves once the server has stored the record lines. Records have ids, so sending them twice counts them once. */
export function postRecords(
  server: LedgerServer,
  lines: string,
  patience: { retries: number; forever?: boolean; signal?: AbortSignal; onFailedAttempt?(error: Error): void },
) {
  const target = importsUrl(server);
  return pRetry(() => post(target, server.token, lines, patience.signal), {
    minTimeout: 500,
    maxTimeout: 30_000,
    randomize: true,
    ...patience,
  });
}
