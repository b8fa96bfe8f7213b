import type { ReaderContext, ReaderFactory } from "@/lib/ingest/formats/reader";
import { type JsonObject, objectOf, objectsOf, textOf } from "@/lib/json";
import { attributesOf } from "./attributes";
import { readEvent } from "./events";
import { readSpan } from "./spans";

/** What each program sent, in the body of an export. */
export const resourcesIn = (body: JsonObject) =>
  [body.resourceLogs, body.resourceSpans, body.resourceMetrics].flatMap(objectsOf);

function readResource(sent: JsonObject, context: ReaderContext) {
  const resource = attributesOf(sent.resource);
  function readEach(scopes: unknown, list: string, read: typeof readEvent) {
    for (const scoped of objectsOf(scopes)) {
      const scope = textOf(objectOf(scoped.scope).name);
      for (const item of objectsOf(scoped[list])) context.attempt(() => read(item, resource, scope, context));
    }
  }
  readEach(sent.scopeLogs, "logRecords", readEvent);
  readEach(sent.scopeSpans, "spans", readSpan);
  if (objectsOf(sent.scopeMetrics).length > 0) context.notice("repeats_events");
}

/** OpenTelemetry's exports. A file comes a resource at a time. */
export const otlpReader: ReaderFactory = (context) => ({
  read(value) {
    const isResource = value.scopeLogs || value.scopeSpans || value.scopeMetrics;
    if (!isResource && !value.resourceLogs && !value.resourceSpans && !value.resourceMetrics) return false;
    for (const sent of isResource ? [value] : resourcesIn(value)) readResource(sent, context);
    return true;
  },
});
