import { parseBody, readBody } from "@/lib/ingest/parts/body";
import { emitResponse } from "@/lib/ingest/parts/context";
import { Rejection, readLabel } from "@/lib/ingest/parts/fields";
import { isObject, type JsonObject, objectOf, objectsOf, textOf, unquoted } from "@/lib/json";
import type { ReaderContext, ReaderFactory } from "./reader";

/** One request and its answer, as a tool that captures HTTP saw them. */
interface Exchange {
  time: unknown;
  durationMs: unknown;
  request: JsonObject;
  requestBody: unknown;
  response: JsonObject;
  responseBody: unknown;
}

const MESSAGES_URL = /\/v1\/messages(?:\?|$)/;

/** Headers are an object, or in a HAR file a list of names and values. */
function headerOf({ headers }: JsonObject, wanted: string): unknown {
  const pairs = Array.isArray(headers)
    ? objectsOf(headers).map(({ name, value }) => [textOf(name), value] as const)
    : Object.entries(objectOf(headers));
  return pairs.find(([name]) => name.toLowerCase() === wanted)?.[1];
}

function readExchange(exchange: Exchange, envelopes: JsonObject[], context: ReaderContext): true {
  const { time, durationMs, request, requestBody, response, responseBody } = exchange;
  const session = headerOf(request, "x-claude-code-session-id");
  const around = [
    {
      timestamp: time,
      duration_ms: durationMs,
      request_id: headerOf(response, "request-id"),
      request: { url: request.url, body: { model: undefined, ...objectOf(unquoted(requestBody)) } },
    },
    ...envelopes,
    { session_id: session },
  ];
  const body = readBody(responseBody);
  if (body) {
    if (session) body.record.source = "claude_code";
    body.record.thread = readLabel(headerOf(request, "x-claude-code-agent-id"), "The agent's id");
    emitResponse(context, body.record, around, body.blocks);
    return true;
  }
  const other = typeof responseBody === "string" ? parseBody(responseBody) : responseBody;
  const wasAnswered = (response.status ?? response.status_code) === 200 && request.method === "POST";
  if (wasAnswered && !other && MESSAGES_URL.test(textOf(request.url))) {
    if (responseBody)
      throw new Rejection("The response's body is neither JSON nor a stream. Save the capture decoded.");
    context.notice("no_bodies");
  }
  if (!isObject(other) || !context.read(other, around)) context.skip();
  return true;
}

/** The lines of claude-trace, which keeps a stream as text under `body_raw`. */
export const claudeTraceReader: ReaderFactory = (context) => ({
  read(line, envelopes) {
    const [request, response] = [objectOf(line.request), objectOf(line.response)];
    if (!request.url || !request.timestamp || !("status_code" in response)) return false;
    const responseBody = response.body_raw ?? response.body;
    const durationMs = 1000 * (Number(response.timestamp) - Number(request.timestamp));
    const exchange = {
      time: request.timestamp,
      durationMs,
      request,
      requestBody: request.body,
      response,
      responseBody,
    };
    return readExchange(exchange, [line, ...envelopes], context);
  },
});

const textIn = ({ text, encoding }: JsonObject) =>
  encoding === "base64" ? Buffer.from(textOf(text), "base64").toString() : text;

/** A HAR file, from a browser or a debugging proxy. A large one comes an entry at a time. */
export const harReader: ReaderFactory = (context) => {
  function readEntry(entry: JsonObject) {
    const [request, response] = [objectOf(entry.request), objectOf(entry.response)];
    const requestBody = textIn(objectOf(request.postData));
    const responseBody = textIn(objectOf(response.content));
    return readExchange(
      { time: entry.startedDateTime, durationMs: entry.time, request, requestBody, response, responseBody },
      [],
      context,
    );
  }
  const isEntry = (value: JsonObject) => "startedDateTime" in value && isObject(value.request);
  return {
    read(value) {
      if (isEntry(value)) return readEntry(value);
      const entries = objectsOf(objectOf(value.log).entries).filter(isEntry);
      for (const entry of entries) context.attempt(() => readEntry(entry));
      return entries.length > 0;
    },
  };
};
