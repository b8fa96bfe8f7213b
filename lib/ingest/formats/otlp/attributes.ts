import { readTagsThatFit } from "@/lib/ingest/parts/fields";
import { type JsonObject, objectOf, objectsOf, textOf } from "@/lib/json";
import type { Tags } from "@/lib/usage/record";

function plainValue(wrapped: unknown): unknown {
  const { stringValue, intValue, doubleValue, boolValue, arrayValue, kvlistValue } = objectOf(wrapped);
  if (arrayValue) return objectsOf(objectOf(arrayValue).values).map(plainValue);
  if (kvlistValue) return plainObject(objectOf(kvlistValue).values);
  return stringValue ?? intValue ?? doubleValue ?? boolValue;
}

const plainObject = (pairs: unknown): JsonObject =>
  Object.fromEntries(objectsOf(pairs).map(({ key, value }) => [textOf(key), plainValue(value)]));

/** The attributes of a resource, a span or an event, as a plain object. */
export const attributesOf = (holder: unknown) => plainObject(objectOf(holder).attributes);

/** The first of several names that instrumentations give to one thing. */
export const firstOf = (attributes: JsonObject, ...names: string[]) =>
  names.map((name) => attributes[name]).find((value) => value !== undefined && value !== "");

/** OTLP writes an unset time as zero. */
export const timeOrNothing = (nanoseconds: unknown) => (Number(nanoseconds) ? nanoseconds : undefined);

/** Names with a dot are OpenTelemetry's own, and can hold a command line or a path. The plain ones are the user's labels. */
export function tagsOf(resource: JsonObject, more: JsonObject = {}): Tags | undefined {
  const labels = { team: firstOf(resource, "team.name", "team.id"), ...more, ...resource };
  return readTagsThatFit(Object.fromEntries(Object.entries(labels).filter(([key]) => !key.includes("."))));
}
