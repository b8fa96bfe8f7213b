import { request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import { request as httpsRequest } from "node:https";
import { pipeline } from "node:stream";
import { requestHeaders, responseHeaders } from "./headers";

export const MAX_HEADER_BYTES = 256 * 1024;

/** In the API's own shape, so that every client can show it. */
function answerError(response: ServerResponse, status: number, message: string) {
  response
    .writeHead(status, { "content-type": "application/json" })
    .end(JSON.stringify({ type: "error", error: { type: "api_error", message: `Advisor Ledger's proxy ${message}` } }));
}

/** The path is joined as text, so that no request can name another host. */
export const upstreamPath = (upstream: URL, request: IncomingMessage) =>
  upstream.pathname.replace(/\/$/, "") + request.url;

/**
 * Passes one request on and its response back, with no retry or timeout.
 * `onAnswer` gets the upstream's response before any of its body has passed.
 */
export function forward(
  upstream: URL,
  request: IncomingMessage,
  response: ServerResponse,
  onAnswer: (answer: IncomingMessage) => void,
) {
  if (!request.url?.startsWith("/"))
    return answerError(response, 400, "is a base URL for the API, and not an HTTP_PROXY.");
  const outgoing = (upstream.protocol === "https:" ? httpsRequest : httpRequest)(upstream, {
    method: request.method,
    path: upstreamPath(upstream, request),
    // Node takes the raw list too, which alone keeps the order and repeats. Its types lack that form.
    headers: requestHeaders(request, upstream) as never,
    maxHeaderSize: MAX_HEADER_BYTES,
  });
  outgoing.on("response", (answer) => {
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
    if (!response.headersSent) answerError(response, 502, `could not reach ${upstream.origin} (${code}).`);
  });
  // The upstream may answer before it has read the request, whose rest must not hold the client up.
  outgoing.on("close", () => request.unpipe(outgoing).resume());
  response.on("close", () => {
    if (response.writableFinished && request.complete) return;
    outgoing.destroy();
    // Once it is answered, Node no longer tells a half-sent request that its client has gone.
    if (!request.complete) request.socket.once("close", () => request.destroy());
  });
  request.pipe(outgoing);
}
