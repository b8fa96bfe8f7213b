import { isObject, type JsonObject, objectOf, objectsOf, textOf } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { type Region, regionInId } from "@/lib/usage/pricing/model-id";
import type { LogRecord } from "@/lib/usage/record";
import { readCount, readLabel } from "./fields";

export interface RequestFacts {
  fields: Pick<
    LogRecord,
    "advisor_model" | "advisor_options" | "effort" | "thinking" | "clear_thinking" | "previous_id" | "region"
  >;
  model: string | undefined;
  /** The first and last tool call in its history. Absent where the history was not logged. */
  history: LogRecord["tool_calls"];
}

const VERTEX_LOCATION = /googleapis\.com\/.*\blocations\/([\w-]+)/;

/** Vertex has the region in its URL, and Bedrock in the model's id there. */
function regionInUrl(url: string): Region | undefined {
  const location = VERTEX_LOCATION.exec(url)?.[1];
  if (location) return location === "global" ? undefined : "regional";
  return regionInId(url.replaceAll(/%2F/gi, "/"));
}

export function readRequest(request: JsonObject, url = ""): RequestFacts {
  const advisor = objectsOf(request.tools).find(({ type }) => typeof type === "string" && type.startsWith("advisor_"));
  const edits = objectsOf(objectOf(request.context_management).edits);
  const clearing = edits.find(({ type }) => typeof type === "string" && type.startsWith("clear_thinking"));
  const keepsAll = clearing?.keep === "all" || objectOf(clearing?.keep).type === "all";
  const model = readLabel(request.model ?? request.modelId, "request.model");
  const calls = objectsOf(request.messages).flatMap(({ content }) => toolCallsIn(content));
  return {
    model,
    history: Array.isArray(request.messages)
      ? { first_in_history: idOf(calls[0]), last_in_history: idOf(calls.at(-1)) }
      : undefined,
    fields: {
      advisor_model: readLabel(advisor?.model, "The advisor's model"),
      advisor_options: advisor && {
        max_tokens: readCount(advisor.max_tokens, "The advisor's max_tokens") || undefined,
        max_uses: readCount(advisor.max_uses, "The advisor's max_uses") || undefined,
        caching: isObject(advisor.caching) ? (advisor.caching.ttl === "1h" ? "1h" : "5m") : undefined,
      },
      effort: readLabel(objectOf(request.output_config).effort, "effort"),
      thinking: (isObject(request.thinking) && request.thinking.type !== "disabled") || undefined,
      clear_thinking: clearing && (keepsAll ? "all" : "some"),
      previous_id: readLabel(objectOf(request.thread).previous_message_id, "previous_message_id"),
      region: regionInId(model) ?? regionInUrl(url || textOf(request.url)),
    },
  };
}

export function applyRequest(record: LogRecord, request: RequestFacts, responseBlocks: unknown) {
  Object.assign(record, request.fields);
  // Only for a response that names no model: its own may be more exact, or a fallback.
  if (record.usage) record.model ??= request.model;
  if (!request.history) return;
  const made = toolCallsIn(responseBlocks)
    .flatMap((call) => idOf(call) ?? [])
    .slice(0, LIMITS.iterations);
  record.tool_calls = { ...request.history, made: made.length > 0 ? made : undefined };
}

export const toolCallsIn = (blocks: unknown) =>
  objectsOf(blocks).filter(({ type }) => type === "tool_use" || type === "server_tool_use");

const idOf = (call: JsonObject | undefined) => readLabel(call?.id, "A tool call's id");
