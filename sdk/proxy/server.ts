import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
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
  const inFlight = new Set<Promise<unknown>>();
  function track(work: Promise<unknown>) {
    const done: Promise<unknown> = Promise.allSettled([work]).then(() => inFlight.delete(done));
    inFlight.add(done);
  }

  /** Starts reading a request that carries usage, and returns what reads its answer. */
  function record(request: IncomingMessage): (answer: IncomingMessage) => void {
    const url = upstream.origin + upstreamPath(upstream, request);
    const endpoint = endpointOf(request.method as string, url);
    if (!endpoint) return () => {};
    const exchange = recorder.begin(endpoint, url, callerOf(request, labels));
    const requestRead = endpoint === "messages" && observeBody(request, () => recorder.requestObserver(exchange));
    return (answer) => {
      if (answer.statusCode !== 200) return;
      const head = { url, headers: { get: (name: string) => answer.headers[name]?.toString() } };
      const reading = observeBody(answer, () => recorder.responseObserver(exchange, head), requestRead);
      track(reading.then((isRead) => isRead || recorder.drop(1, "the response could not be decompressed")));
    };
  }

  const limits = { requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES };
  const server = createServer(limits, (request, response) => {
    track(finished(response));
    try {
      forward(upstream, request, response, record(request));
    } catch {
      // Node reads some paths and headers that it refuses to send. One such request must not end the process.
      response.destroy();
    }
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
