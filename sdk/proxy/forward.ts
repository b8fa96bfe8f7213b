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

/** Passes one request on and its response back, with no retry or timeout. Resolves to the response, if one came. */
export function forward(upstream: URL, request: IncomingMessage, response: ServerResponse) {
  return new Promise<IncomingMessage | undefined>((resolve) => {
    if (!request.url?.startsWith("/")) {
      answerError(response, 400, "is a base URL for the API, and not an HTTP_PROXY.");
      return resolve(undefined);
    }
    const outgoing = (upstream.protocol === "https:" ? httpsRequest : httpRequest)(upstream, {
      method: request.method,
      path: upstreamPath(upstream, request),
      // Node takes the raw list too, which alone keeps the order and repeats. Its types lack that form.
      headers: requestHeaders(request, upstream) as never,
      maxHeaderSize: MAX_HEADER_BYTES,
    });
    let hasAnswer = false;
    outgoing.on("response", (answer) => {
      hasAnswer = true;
      response.sendDate = false;
      try {
        response.writeHead(answer.statusCode as number, answer.statusMessage, responseHeaders(answer));
      } catch {
        return void response.destroy();
      }
      // A stream's head can come long before its first event. Node would write an empty text's head as UTF-8.
      response.write(Buffer.alloc(0));
      pipeline(answer, response, () => {});
      resolve(answer);
    });
    outgoing.on("error", ({ code = "no answer" }: NodeJS.ErrnoException) => {
      if (!hasAnswer) answerError(response, 502, `could not reach ${upstream.origin} (${code}).`);
    });
    outgoing.on("close", () => {
      // The upstream may answer before it has read the request, whose rest must not hold the client up.
      request.unpipe(outgoing).resume();
      resolve(undefined);
    });
    response.on("close", () => {
      if (response.writableFinished && request.complete) return;
      outgoing.destroy();
      // Once it is answered, Node no longer tells a half-sent request that its client has gone.
      if (!request.complete) request.socket.once("close", () => request.destroy());
    });
    request.pipe(outgoing);
  });
}
