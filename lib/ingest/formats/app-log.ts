import { Rejection } from "@/lib/ingest/parts/fields";
import { isObject, type JsonObject, parseJson } from "@/lib/json";
import type { ReaderFactory } from "./reader";
import { printedObjectReason } from "./unusable";

/** Only these are opened, so that nothing is taken from a request, a tool's data or message content. */
const RESPONSE_KEY =
  /^(?:(?!tool|function|mock|expected|example)\w*(?:response|completion)(?:_?(?:body|json|data))?|res|resp|reply|result|output|message|msg|body|data|event|chunk|log|payload|jsonPayload|textPayload|extra|fields|attributes|context|meta|metadata|record|anthropic|claude|llm|raw|_source)$/i;
const MAX_ENVELOPES = 5;

export const isConversationPart = (value: JsonObject) =>
  "role" in value || "tool_use_id" in value || (typeof value.type === "string" && /^user$|tool/.test(value.type));

/** The JSON inside a string: an object, an object after a few words, or a whole saved stream. */
function valuesInText(text: string): unknown[] {
  if (/^(?:event|data):/.test(text)) return text.split("\n").map((line) => parseJson(line.replace(/^data:/, "")));
  const start = /^[^{]{0,200}(?=\{\s*")/.exec(text)?.[0];
  const mayHoldResponse = start !== undefined && !/(?:request|prompt|input|content|text)\W*$/i.test(start);
  const value = mayHoldResponse ? parseJson(text.slice(start.length)) : undefined;
  if (value !== undefined) return [value];
  const reason = printedObjectReason(text.slice(0, 2000));
  if (reason) throw new Rejection(reason);
  if (mayHoldResponse && /"id":\s*"msg_/.test(text)) {
    throw new Rejection("The response is logged as a string that is not valid JSON. The logger may have cut it short.");
  }
  return [];
}

/** An application's own log line, and the documented record: a response under a usual key, with its context. */
export const appLogReader: ReaderFactory = (context) => ({
  read(value, envelopes) {
    if (envelopes.length >= MAX_ENVELOPES || isConversationPart(value)) return false;
    let found = false;
    for (const key in value) {
      const inner = value[key];
      if (!inner || !RESPONSE_KEY.test(key)) continue;
      const isEventList = Array.isArray(inner) && key === "response";
      const candidates = typeof inner === "string" ? valuesInText(inner) : isEventList ? inner : [inner];
      for (const candidate of candidates) {
        if (isObject(candidate) && context.read(candidate, [value, ...envelopes])) found = true;
      }
    }
    return found;
  },
});
