import protobuf from "protobufjs";
import { Rejection } from "@/lib/ingest/parts/fields";
import type { JsonObject } from "@/lib/json";

/** The fields of OTLP that are read or answered. Logs, traces and metrics share their outer layers. */
const { root } = protobuf.parse(`syntax = "proto3";
  message Export { repeated Sent resources = 1; }
  message Sent { Resource resource = 1; repeated Scoped scopes = 2; }
  message Resource { repeated Pair attributes = 1; }
  message Scoped { Scope scope = 1; repeated bytes items = 2; }
  message Scope { string name = 1; }
  message Event {
    fixed64 time_unix_nano = 1; Value body = 5; repeated Pair attributes = 6;
    fixed64 observed_time_unix_nano = 11; string event_name = 12;
  }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; string name = 5; fixed64 start_time_unix_nano = 7;
    fixed64 end_time_unix_nano = 8; repeated Pair attributes = 9;
  }
  message Pair { string key = 1; Value value = 2; }
  message Values { repeated Value values = 1; }
  message Pairs { repeated Pair values = 1; }
  message Value {
    oneof value {
      string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
      Values array_value = 5; Pairs kvlist_value = 6;
    }
  }
  message PartialSuccess { int64 rejected = 1; string error_message = 2; }
  message Answer { PartialSuccess partial_success = 1; }
  message Status { string message = 2; }`);

function decode<Shape = JsonObject>(name: string, bytes: Uint8Array): Shape {
  const type = root.lookupType(name);
  const decoded = type.toObject(type.decode(bytes), { longs: String, arrays: true });
  // OTLP's JSON writes ids in hexadecimal, and a span must have one id in both forms.
  for (const id of ["traceId", "spanId"]) decoded[id] &&= Buffer.from(decoded[id]).toString("hex");
  return decoded as Shape;
}

export function encodeProtobuf(name: "Answer" | "Status", value: object): Uint8Array {
  const type = root.lookupType(name);
  return type.encode(type.fromObject(value)).finish();
}

/** A field's number and wire type, as protobuf writes them. */
const SPAN_START_TAG = (7 << 3) | 1;
const METRIC_NAME_TAG = (1 << 3) | 2;

/** A file does not say which signal it holds, but the three use their field numbers for different types. */
function signalOf(item: Uint8Array) {
  const tags = new Set<number>();
  for (const reader = protobuf.Reader.create(item); reader.pos < reader.len; ) {
    const tag = reader.uint32();
    tags.add(tag);
    reader.skipType(tag & 7);
  }
  return tags.has(SPAN_START_TAG) ? "traces" : tags.has(METRIC_NAME_TAG) ? "metrics" : "logs";
}

interface Sent {
  resource?: JsonObject;
  scopes: { scope?: JsonObject; items: Uint8Array[] }[];
}

function asJson({ resource, scopes }: Sent): JsonObject {
  const first = scopes.find(({ items }) => items.length > 0)?.items[0];
  const signal = first && signalOf(first);
  const decoded = (list: string, type: string) =>
    scopes.map(({ scope, items }) => ({ scope, [list]: items.map((item) => decode(type, item)) }));
  if (signal === "metrics") return { resource, scopeMetrics: [{}] };
  return signal === "traces"
    ? { resource, scopeSpans: decoded("spans", "Span") }
    : { resource, scopeLogs: decoded("logRecords", "Event") };
}

/** The resources of a binary OTLP export, in the shape of its JSON form. */
export function decodeResources(bytes: Uint8Array): JsonObject[] {
  try {
    return decode<{ resources: Sent[] }>("Export", bytes).resources.map(asJson);
  } catch {
    throw new Rejection("It does not decode as an OTLP export in protobuf. It may be damaged or cut short.");
  }
}
