// Builders of synthetic OTLP exports.
import protobuf from "protobufjs";
import { SECRET } from "./logs";

const START = Date.UTC(2026, 10, 2, 10);

function wrapped(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(wrapped) } };
  if (typeof value !== "number") return { stringValue: typeof value === "string" ? value : JSON.stringify(value) };
  return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
}

const pairs = (attributes) =>
  Object.entries(attributes).flatMap(([key, value]) => (value === undefined ? [] : { key, value: wrapped(value) }));

export const event = (name, attributes, time = START) => ({
  timeUnixNano: `${time}000000`,
  body: { stringValue: `claude_code.${name}` },
  attributes: pairs({ "event.name": name, "session.id": "s1", ...attributes }),
});

/** The event that Claude Code sends for a response: the executor's tokens, and the whole cost. */
export const requestEvent = ({ id, model, usage }, cost_usd, more = {}, time = START) =>
  event(
    "api_request",
    {
      model,
      input_tokens: usage.input_tokens,
      output_tokens: usage.output_tokens,
      cost_usd,
      request_id: id.replace("msg_", "req_"),
      ...more,
    },
    time,
  );

export const logsExport = (logRecords, resource = {}) => ({
  resourceLogs: [
    {
      resource: { attributes: pairs({ "service.name": "claude-code", ...resource }) },
      scopeLogs: [{ scope: { name: "com.anthropic.claude_code.events" }, logRecords }],
    },
  ],
});

export const span = (attributes, name = "chat") => ({
  name,
  startTimeUnixNano: `${START}000000`,
  attributes: pairs({ "gen_ai.input.messages": SECRET, ...attributes }),
});

/** A span with the executor's counts alone. */
export const chatSpan = ({ id, model, usage }, more = {}) =>
  span({
    "gen_ai.operation.name": "chat",
    "gen_ai.response.id": id,
    "gen_ai.response.model": model,
    "gen_ai.usage.input_tokens": usage.input_tokens,
    "gen_ai.usage.output_tokens": usage.output_tokens,
    ...more,
  });

export const tracesExport = (spans, resource = {}) => ({
  resourceSpans: [
    {
      resource: { attributes: pairs({ "service.name": "search", ...resource }) },
      scopeSpans: [{ scope: { name: "gen_ai" }, spans }],
    },
  ],
});

/** Protobuf by hand, so that the field numbers do not come from the code under test. */
export function nested(number, ...parts) {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return protobuf.Writer.create()
    .uint32((number << 3) | 2)
    .bytes(bytes)
    .finish();
}
function binaryValue({ stringValue, intValue, doubleValue }) {
  if (stringValue !== undefined) return nested(1, stringValue);
  const writer = protobuf.Writer.create();
  return (intValue ? writer.uint32(3 << 3).int64(intValue) : writer.uint32((4 << 3) | 1).double(doubleValue)).finish();
}
const binaryPairs = (number, pairs) =>
  pairs.map(({ key, value }) => nested(number, nested(1, key), nested(2, binaryValue(value))));
const binaryTime = (number, time) =>
  protobuf.Writer.create()
    .uint32((number << 3) | 1)
    .fixed64(time)
    .finish();
export const binaryExport = (...item) => Buffer.from(nested(1, nested(1), nested(2, nested(2, ...item))));
export const binaryEvent = ({ timeUnixNano, body, attributes }) =>
  binaryExport(binaryTime(1, timeUnixNano), nested(5, binaryValue(body)), ...binaryPairs(6, attributes));
export const binarySpan = ({ startTimeUnixNano, attributes }) =>
  binaryExport(...binaryPairs(9, attributes), binaryTime(7, startTimeUnixNano), nested(1, Buffer.alloc(16)));
