import type { ReaderContext } from "@/lib/ingest/formats/reader";
import { isObject, type JsonObject, objectOf, textOf, unquoted } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import { readDuration, readLabel, readTags, readTagsThatFit } from "./fields";
import { applyRequest, type RequestFacts, readRequest } from "./request";

const TIME_KEYS = [
  "timestamp",
  "@timestamp",
  "@t",
  "time",
  "ts",
  "asctime",
  "datetime",
  "logged_at",
  "_audit_timestamp",
];
/** These may be about something else in the line, such as a ticket. */
const WEAKER_TIME_KEYS = ["created_at", "createdAt", "date"];
const CONVERSATION_KEYS = ["conversation_id", "conversationId", "session_id", "sessionId"];
/** Not "user", under which some apps log the prompt. */
const USER_KEYS = ["user_id", "userId"];
const REQUEST_ID_KEYS = ["request_id", "requestId", "_request_id"];
const DURATION_KEYS = ["duration_ms", "durationMs", "latency_ms", "latencyMs", "elapsed_ms", "elapsedMs"];
const REQUEST_KEYS = ["request", "request_body", "requestBody", "req", "params"];

/** Below this, a number under "time" is a duration. */
const SMALLEST_EPOCH = 1e8;
const CLOCK_ALONE = /^\d\d?:\d\d/;

function find<Found>(
  envelopes: JsonObject[],
  keys: string[],
  read: (value: unknown, key: string, envelope: JsonObject) => Found | undefined,
) {
  for (const envelope of envelopes) {
    for (const key of keys) {
      const found = envelope[key] === undefined ? undefined : read(envelope[key], key, envelope);
      if (found !== undefined) return found;
    }
  }
  return undefined;
}

const labelUnder = (value: unknown, key: string) => readLabel(value, key);

export const conversationIn = (envelopes: JsonObject[]) => find(envelopes, CONVERSATION_KEYS, labelUnder);

export function timeIn(envelopes: JsonObject[], context: ReaderContext): number | undefined {
  function read(value: unknown, key: string, envelope: JsonObject) {
    if (key === "time" && typeof value === "number" && value < SMALLEST_EPOCH) return undefined;
    if (key === "time" && CLOCK_ALONE.test(textOf(value)) && textOf(envelope.date))
      return context.time(`${envelope.date} ${value}`, "date");
    // Loguru and MongoDB wrap their times.
    return context.time(isObject(value) ? (value.timestamp ?? value.$date ?? value) : value, key);
  }
  return find(envelopes, TIME_KEYS, read) ?? find(envelopes, WEAKER_TIME_KEYS, read);
}

export function requestIn(envelopes: JsonObject[]): RequestFacts | undefined {
  return find(envelopes, REQUEST_KEYS, (value) => {
    const logged = unquoted(value);
    const request = isObject(logged) && "body" in logged ? unquoted(logged.body) : logged;
    const isRequest =
      isObject(request) &&
      ("messages" in request ||
        "tools" in request ||
        "model" in request ||
        "modelId" in request ||
        "thread" in request);
    return isRequest ? readRequest(request, textOf(objectOf(logged).url)) : undefined;
  });
}

/** An app's own request id may cover several responses, so it is kept only for one that has no id itself. */
export function applyRequestId(record: LogRecord, requestId: string | undefined) {
  if (!record.id || requestId?.startsWith("req_")) record.request_id = requestId;
}

/** Adds what the objects around a response say of it: its time, conversation, person, tags and request. */
export function applyContext(record: LogRecord, envelopes: JsonObject[], context: ReaderContext, blocks?: unknown) {
  record.time = timeIn(envelopes, context);
  record.conversation = conversationIn(envelopes);
  record.duration_ms = find(envelopes, DURATION_KEYS, readDuration);
  record.user = find(envelopes, USER_KEYS, labelUnder);
  // Tags beside the response are the user's own, and a fault in them is theirs to mend. Others are a log service's.
  record.tags = find(envelopes, ["tags"], (tags, _, envelope) =>
    ("response" in envelope && !Array.isArray(tags) ? readTags : readTagsThatFit)(tags),
  );
  if (!record.request_id) applyRequestId(record, find(envelopes, REQUEST_ID_KEYS, labelUnder));
  const request = requestIn(envelopes);
  if (request) applyRequest(record, request, blocks);
}

/** Hands on a whole response with its context, under an id made up for it where it has none. */
export function emitResponse(context: ReaderContext, record: LogRecord, envelopes: JsonObject[], blocks?: unknown) {
  const loggedModel = record.model;
  applyContext(record, envelopes, context, blocks);
  const { usage, service_tier, inference_geo, speed, time } = record;
  if (!record.id) context.identify(record, [usage?.iterations, service_tier, inference_geo, speed, loggedModel, time]);
  context.emit(record);
}
