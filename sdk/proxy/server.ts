import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { finished } from "node:stream/promises";
import { LIMITS, megabytes } from "@/lib/limits";
import { endpointOf } from "../endpoint";
import { type Edit, type Limits, withBeta } from "../limits";
import type { Exchange, Recorder } from "../recorder";
import { observeBody, readWhole, textOfBody } from "./decode";
import { answerError, forward, MAX_HEADER_BYTES, upstreamPath } from "./forward";
import { callerOf, type ProxyLabels } from "./headers";

interface ProxySettings extends ProxyLabels {
  host: string;
  port: number;
  upstream: URL;
}

function replacementOf({ headers }: IncomingMessage, { body: text, beta }: Edit) {
  const body = Buffer.from(text);
  return {
    body,
    headers: {
      "content-length": String(body.length),
      "content-encoding": undefined,
      "transfer-encoding": undefined,
      ...(beta && { "anthropic-beta": withBeta(headers["anthropic-beta"]?.toString(), beta) }),
    },
  };
}

/** Forwards every request to one upstream, and shows the recorder those that carry usage. */
export async function startProxy(
  { host, port, upstream, ...labels }: ProxySettings,
  recorder: Recorder,
  limits?: Limits,
) {
  const inFlight = new Set<Promise<unknown>>();
  function track(work: Promise<unknown>) {
    const done: Promise<unknown> = Promise.allSettled([work]).then(() => inFlight.delete(done));
    inFlight.add(done);
  }

  /** The reading of each answer that is under way. */
  const readings = new Map<IncomingMessage, Promise<unknown>>();

  const answerReader = (exchange: Exchange, requestRead?: unknown) => (answer: IncomingMessage) => {
    if (answer.statusCode !== 200) return;
    const head = { url: exchange.url, headers: { get: (name: string) => answer.headers[name]?.toString() } };
    const reading = observeBody(answer, () => recorder.responseObserver(exchange, head), requestRead)
      .then((isRead) => isRead || recorder.drop(1, "the response could not be decompressed"))
      .finally(() => readings.delete(answer));
    readings.set(answer, reading);
    track(reading);
  };

  /** A limit must see the whole request before any of it goes on. */
  async function serveLimited(request: IncomingMessage, response: ServerResponse, exchange: Exchange, own: Limits) {
    const body = await readWhole(request).catch(() => undefined);
    if (!body) return answerError(response, 413, `takes at most ${megabytes(LIMITS.recordBytes)} while it has limits.`);
    const text = await textOfBody(request, body);
    // A client can send its next request a moment before the last answer's cost has been read.
    await Promise.all([...readings].flatMap(([answer, reading]) => (answer.complete ? reading : [])));
    const { refusal, edit } = own.decide(exchange, text ?? "");
    if (refusal) return void response.writeHead(refusal.status, refusal.headers).end(refusal.body);
    response.once("close", () => response.headersSent || exchange.onAbandoned?.());
    if (!response.destroyed)
      forward(upstream, request, response, answerReader(exchange), edit ? replacementOf(request, edit) : { body });
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const url = upstream.origin + upstreamPath(upstream, request);
    const endpoint = endpointOf(request.method as string, url);
    if (!endpoint) return forward(upstream, request, response, () => {});
    const exchange = recorder.begin(endpoint, url, callerOf(request, labels));
    if (limits && endpoint === "messages") return serveLimited(request, response, exchange, limits);
    const requestRead = endpoint === "messages" && observeBody(request, () => recorder.requestObserver(exchange));
    forward(upstream, request, response, answerReader(exchange, requestRead));
  }

  const serverOptions = { requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES };
  const server = createServer(serverOptions, (request, response) => {
    track(finished(response));
    // Node reads some paths and headers that it refuses to send. One such request must not end the process.
    serve(request, response).catch(() => response.destroy());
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
