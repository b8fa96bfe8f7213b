import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { isLoopback } from "@/lib/loopback";

export interface Address {
  /** What the server listens on. */
  host: string;
  /** What users type, where a proxy stands in front. */
  publicUrl?: URL;
}

const PROXY_HEADER =
  /^(?:forwarded|via|x-forwarded-.*|x-real-ip|x-original-.*|(?:cf-connecting|true-client|x-client)-ip)$/;

/** An nginx with no settings adds no header, but speaks HTTP/1.0, which no browser does. */
export const cameThroughProxy = ({ headers, httpVersion }: IncomingMessage) =>
  httpVersion === "1.0" || Object.keys(headers).some((name) => PROXY_HEADER.test(name));

/** A web page can point its own name at this machine, but it cannot make that name one of these. */
export function hasOwnHost({ headers }: IncomingMessage, { host, publicUrl }: Address): boolean {
  const asked = /^([\w.-]+|\[[\da-f:.]+\])(?::\d+)?$/i.exec(headers.host ?? "")?.[1]?.toLowerCase();
  if (!asked) return false;
  if (isLoopback(asked) || asked === publicUrl?.hostname) return true;
  return (
    !isLoopback(host) &&
    (isIP(asked.replace(/^\[|\]$/g, "")) > 0 || [host, hostname()].some((name) => name.toLowerCase() === asked))
  );
}

/** Programs send no Origin; browsers always do with a write. */
export function hasOwnOrigin({ headers }: IncomingMessage, { publicUrl }: Address): boolean {
  if (headers.origin === undefined) return headers["sec-fetch-site"] !== "cross-site";
  const origin = URL.parse(headers.origin);
  return origin !== null && (origin.host === headers.host?.toLowerCase() || origin.origin === publicUrl?.origin);
}

/** Only a proxy on this machine is believed, and only in the entry that it added itself. */
export function clientOf({ socket, headers }: IncomingMessage): string {
  const peer = socket.remoteAddress ?? "";
  const forwarded = String(headers["x-forwarded-for"] ?? "")
    .split(",")
    .at(-1)
    ?.trim();
  return isLoopback(peer) && forwarded && isIP(forwarded) ? forwarded : peer;
}
