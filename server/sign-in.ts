import type { IncomingMessage, ServerResponse } from "node:http";
import { parse } from "cookie";
import * as z from "zod";
import type { SignInSettings } from "@/lib/admin/access/people";
import { ownPath, type SignInProblem } from "@/lib/admin/access/sign-in";
import { parseJson } from "@/lib/json";
import type { Gate } from "./gate";
import { newAttempt, Provider } from "./provider";

const START = "/sign-in/start";
const CALLBACK = "/sign-in/callback";
const ATTEMPT_COOKIE = "advisor_ledger_attempt";
const ATTEMPT_SECONDS = 15 * 60;
/** A browser drops a cookie of more than 4 KiB. */
const LONGEST_NEXT = 2000;

const keptAttempt = z.object({
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
  next: z.string(),
  isPlain: z.boolean().optional(),
});

const backToSignIn = (problem: SignInProblem, next = "/") => `/sign-in?${new URLSearchParams({ problem, next })}`;

/** Sends a browser to the provider and takes it back. Resolves to false for a request that is no part of that. */
export function signInThrough(gate: Gate, settings: SignInSettings) {
  const provider = new Provider(settings);
  const callbackFor = (request: IncomingMessage) => gate.originOf(request) + CALLBACK;

  async function start({ searchParams }: URL, request: IncomingMessage, response: ServerResponse) {
    const next = ownPath(searchParams.get("next"));
    const attempt = {
      ...newAttempt(),
      next: next.length > LONGEST_NEXT ? "/" : next,
      isPlain: searchParams.has("plain"),
    };
    response.appendHeader("set-cookie", gate.cookie(request, ATTEMPT_COOKIE, JSON.stringify(attempt), ATTEMPT_SECONDS));
    return provider.addressFor(attempt, callbackFor(request), searchParams.has("again"), !attempt.isPlain);
  }

  async function finish(url: URL, request: IncomingMessage, response: ServerResponse) {
    const attempt = keptAttempt.safeParse(parseJson(parse(request.headers.cookie ?? "")[ATTEMPT_COOKIE] ?? "")).data;
    if (attempt?.state !== url.searchParams.get("state")) return backToSignIn("expired");
    response.appendHeader("set-cookie", gate.cookie(request, ATTEMPT_COOKIE, "", 0));
    const next = ownPath(attempt.next);
    // Keycloak lists the scopes of the whole realm, and refuses one that this client lacks.
    if (url.searchParams.get("error") === "invalid_scope" && !attempt.isPlain)
      return `${START}?${new URLSearchParams({ next, plain: "" })}`;
    const found = await provider.personIn(new URL(callbackFor(request) + url.search), attempt);
    if (typeof found === "string") return backToSignIn(found, next);
    const session = await gate.signInPerson(request, found.person);
    if (!session) return backToSignIn(found.ifRefused, next);
    response.appendHeader("set-cookie", session);
    return next;
  }

  return async (url: URL, request: IncomingMessage, response: ServerResponse): Promise<boolean> => {
    const step = { [START]: start, [CALLBACK]: finish }[url.pathname];
    if (!step || request.method !== "GET") return false;
    await gate.admit(request, "public");
    const location = await step(url, request, response).catch((error) => {
      const causes = [error.message, error.error, error.error_description, error.cause?.message].filter(Boolean);
      console.error(`A sign-in failed: ${JSON.stringify(causes.join("; "))}`);
      return backToSignIn("provider");
    });
    response.writeHead(303, { location, "cache-control": "no-store" }).end();
    return true;
  };
}
