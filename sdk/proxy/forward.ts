import { request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import { request as httpsRequest } from "node:https";
import { pipeline } from "node:stream";
import { agentFor } from "@/lib/outgoing";
import { requestHeaders, responseHeaders } from "./headers";

/** A connection that the upstream had closed fails within a round trip. A later failure may follow billed work. */
const STALE_CONNECTION_MS = 2000;

export const MAX_HEADER_BYTES = 256 * 1024;

/** In the API's own shape, so that every client can show it. */
export function answerError(response: ServerResponse, status: number, message: string) {
  response
    .writeHead(status, { "content-type": "application/json" })
    .end(JSON.stringify({ type: "error", error: { type: "api_error", message: `Advisor Ledger's proxy ${message}` } }));
}

/** The path is joined as text, so that no request can name another host. */
export const upstreamPath = (upstream: URL, request: IncomingMessage) =>
  upstream.pathname.replace(/\/$/, "") + request.url;

/**
 * Passes one request on and its response back, with no timeout, and no retry of a request that the upstream took.
 * `onAnswer` gets the upstream's response before any of its body has passed. `held` is a body that was read already.
 */
export function forward(
  upstream: URL,
  request: IncomingMessage,
  response: ServerResponse,
  onAnswer: (answer: IncomingMessage) => void,
  held?: { body: Buffer; headers?: Record<string, string | undefined> },
) {
  if (!request.url?.startsWith("/"))
    return answerError(response, 400, "is a base URL for the API, and not an HTTP_PROXY.");

  // The upstream may close an idle connection just as this request goes out on it. The body is kept for that moment.
  let body: Buffer[] | undefined = held ? [held.body] : [];
  const keep = (chunk: Buffer) => void body?.push(chunk);
  function release() {
    clearTimeout(timer);
    request.off("data", keep);
    body = undefined;
  }
  const timer = setTimeout(release, STALE_CONNECTION_MS).unref();

  function send(isFresh: boolean) {
    const outgoing = (upstream.protocol === "https:" ? httpsRequest : httpRequest)(upstream, {
      method: request.method,
      path: upstreamPath(upstream, request),
      // Node takes the raw list too, which alone keeps the order and repeats. Its types lack that form.
      headers: requestHeaders(request, upstream, held?.headers) as never,
      maxHeaderSize: MAX_HEADER_BYTES,
      agent: agentFor(upstream, isFresh) ?? (isFresh ? false : undefined),
    });
    outgoing.on("response", (answer) => {
      release();
      response.sendDate = false;
      try {
        response.writeHead(answer.statusCode as number, answer.statusMessage, responseHeaders(answer));
      } catch {
        return void response.destroy();
      }
      // A stream's head can come long before its first event. `flushHeaders` would send it too, but re-encoded as UTF-8.
      response.write(Buffer.alloc(0));
      pipeline(answer, response, () => {});
      onAnswer(answer);
    });
    outgoing.on("error", ({ code = "no answer" }: NodeJS.ErrnoException) => {
      if (body && outgoing.reusedSocket && ["ECONNRESET", "EPIPE"].includes(code) && !response.destroyed) {
        request.unpipe(outgoing);
        outgoing.off("close", letRestThrough);
        return send(true);
      }
      release();
      if (!response.headersSent) answerError(response, 502, `could not reach ${upstream.origin} (${code}).`);
    });
    // The upstream may answer before it has read the request, whose rest must not hold the client up.
    const letRestThrough = () => request.unpipe(outgoing).resume();
    outgoing.on("close", letRestThrough);
    response.on("close", () => {
      if (response.writableFinished && request.complete) return;
      outgoing.destroy();
      // Once it is answered, Node no longer tells a half-sent request that its client has gone.
      if (!request.complete) request.socket.once("close", () => request.destroy());
    });
    for (const chunk of body ?? []) outgoing.write(chunk);
    if (held) outgoing.end();
    else request.pipe(outgoing);
  }
  send(false);
  request.on("data", keep);
}
