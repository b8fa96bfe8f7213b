import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { finished } from "node:stream/promises";
import { endpointOf } from "../endpoint";
import type { Recorder } from "../recorder";
import { observeBody } from "./decode";
import { forward, MAX_HEADER_BYTES, upstreamPath } from "./forward";
import { callerOf, type ProxyLabels } from "./headers";

interface ProxySettings extends ProxyLabels {
  host: string;
  port: number;
  upstream: URL;
}

/** Forwards every request to one upstream, and shows the recorder those that carry usage. */
export async function startProxy({ host, port, upstream, ...labels }: ProxySettings, recorder: Recorder) {
  async function handle(request: IncomingMessage, response: ServerResponse) {
    const answering = forward(upstream, request, response);
    const url = upstream.origin + upstreamPath(upstream, request);
    const endpoint = endpointOf(request.method as string, url);
    if (!endpoint) return answering;
    const exchange = recorder.begin(endpoint, url, callerOf(request, labels));
    const requestRead = endpoint === "messages" && observeBody(request, () => recorder.requestObserver(exchange));
    const answer = await answering;
    if (answer?.statusCode === 200) {
      const head = { url, headers: { get: (name: string) => answer.headers[name]?.toString() } };
      const isRead = await observeBody(answer, () => recorder.responseObserver(exchange, head), requestRead);
      if (!isRead) recorder.drop(1, "the response could not be decompressed");
    }
    return requestRead;
  }

  const inFlight = new Set<Promise<unknown>>();
  const limits = { requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES };
  const server = createServer(limits, (request, response) => {
    const handled = handle(request, response).catch(() => response.destroy());
    const done = Promise.allSettled([handled, finished(response)]).then(() => inFlight.delete(done));
    inFlight.add(done);
  });
  await once(server.listen(port, host), "listening");

  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    /** Takes no new connection, and cuts off the requests that are still open after `graceMs`. */
    async stop(graceMs: number) {
      server.close();
      const deadline = setTimeout(() => server.closeAllConnections(), graceMs);
      while (inFlight.size > 0) await Promise.all(inFlight);
      clearTimeout(deadline);
      server.closeAllConnections();
    },
  };
}
