import { isObject, type JsonObject, objectOf, objectsOf } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import { readCount, readLabel } from "./fields";

export interface RequestFacts {
  fields: Pick<
    LogRecord,
    "advisor_model" | "advisor_options" | "effort" | "thinking" | "clear_thinking" | "first_tool_id"
  >;
  model: string | undefined;
  /** Without the history, a response's own tool call may not be its conversation's first. */
  hasHistory: boolean;
}

export function readRequest(request: JsonObject): RequestFacts {
  const advisor = objectsOf(request.tools).find(({ type }) => typeof type === "string" && type.startsWith("advisor_"));
  const edits = objectsOf(objectOf(request.context_management).edits);
  const clearing = edits.find(({ type }) => typeof type === "string" && type.startsWith("clear_thinking"));
  const keepsAll = clearing?.keep === "all" || objectOf(clearing?.keep).type === "all";
  return {
    model: readLabel(request.model, "request.model"),
    hasHistory: Array.isArray(request.messages),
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
      first_tool_id: firstToolIdIn(objectsOf(request.messages)),
    },
  };
}

export function applyRequest(record: LogRecord, request: RequestFacts, responseBlocks: unknown) {
  Object.assign(record, request.fields);
  // Only for a response that names no model: its own may be more exact, or a fallback.
  if (record.usage) record.model ??= request.model;
  if (request.hasHistory) record.first_tool_id ??= firstToolIdIn([{ content: responseBlocks }]);
}

/** The API makes tool ids unique, so the first one names a conversation that nothing else does. */
function firstToolIdIn(messages: JsonObject[]): string | undefined {
  for (const { content } of messages) {
    const call = objectsOf(content).find(({ type }) => type === "tool_use" || type === "server_tool_use");
    if (call) return readLabel(call.id, "A tool call's id");
  }
  return undefined;
}
