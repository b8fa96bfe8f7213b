import type { BetaContentBlock } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { isObject, type JsonObject, objectOf, objectsOf, textOf } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { blankRecord } from "@/lib/usage/blank-record";
import type { Advice, LogRecord } from "@/lib/usage/record";
import { Rejection, readCount, readLabel } from "./fields";
import { applyUsage, hasCounts } from "./usage";

const TRUNCATION_MARKER = /\[Advisor output truncated at max_tokens=(\d{1,8})\.\]$/;

/** The advisor calls seen so far in one response, for logs that give its blocks one at a time. */
export type CallOrder = string[];

/** A Messages API response, though a log may have trimmed it. */
export function isMessage(value: unknown): value is JsonObject {
  if (!isObject(value)) return false;
  const hasMessageId = typeof value.id === "string" && value.id.startsWith("msg_");
  if (!hasCounts(value.usage)) return value.type === "message" && hasMessageId && "model" in value;
  return (
    value.type === "message" ||
    (value.type === undefined && (hasMessageId || (value.role === "assistant" && "model" in value)))
  );
}

/** Claude Code writes its own error notes as responses of this model. */
export const isSynthetic = (message: JsonObject) => message.model === "<synthetic>";

/** The record's id is empty where the response has none. */
export function readMessage(message: JsonObject, order: CallOrder = [], lineTime?: number): LogRecord {
  if (!hasCounts(message.usage))
    throw new Rejection("The response has no usage, so its cost is unknown. Log it whole.");
  const record = blankRecord("response", readLabel(message.id, "id") ?? "");
  record.model = readLabel(message.model, "model");
  applyStop(record, message);
  applyUsage(record, message.usage);
  applyDiagnostics(record, message);
  for (const block of objectsOf(message.content)) applyBlock(record, block, order, lineTime);
  return record;
}

export function applyStop(record: LogRecord, { stop_reason, stop_details }: JsonObject) {
  record.stop_reason = stop_reason === null ? null : readLabel(stop_reason, "stop_reason");
  record.refusal_category = readLabel(objectOf(stop_details).category, "stop_details.category");
}

export function applyDiagnostics(record: LogRecord, { diagnostics }: JsonObject) {
  if (diagnostics)
    record.cache_miss_reason = readLabel(objectOf(objectOf(diagnostics).cache_miss_reason).type, "cache_miss_reason");
}

export function applyBlock(record: LogRecord, block: JsonObject, order: CallOrder, lineTime?: number) {
  switch (block.type as BetaContentBlock["type"]) {
    case "server_tool_use":
      if (block.name === "advisor") {
        Object.assign(adviceOf(record, block.id, order), { called: true, called_at: lineTime });
      }
      return;
    case "tool_use": {
      addTool(record, block.id, block.name);
      const id = (block.name === "Agent" || block.name === "Task") && readLabel(block.id, "A tool call's id");
      if (id) record.launches = [...(record.launches ?? []), id].slice(0, LIMITS.iterations);
      return;
    }
    case "advisor_tool_result":
      Object.assign(adviceOf(record, block.tool_use_id, order), readResult(objectOf(block.content), lineTime));
      return;
    case "fallback": {
      const from = readLabel(objectOf(block.from).model, "model") ?? "unknown";
      const to = readLabel(objectOf(block.to).model, "model");
      const category = readLabel(objectOf(block.trigger).category, "trigger.category");
      record.fallbacks ??= [];
      if (record.fallbacks.push({ from, to, category }) > LIMITS.iterations) throw tooMany("fallbacks");
    }
  }
}

/** No text passes for a tool's name. The API's own rule is narrower. */
export const TOOL_NAME = /^[\w.:/@-]{1,256}$/;

/** A response's few calls differ in the last characters of their ids, and the rest would only take room. */
const KEPT_OF_CALL_ID = 6;

export function addTool(record: LogRecord, id: unknown, name: unknown) {
  if (typeof name !== "string" || !TOOL_NAME.test(name)) return;
  const known = record.tools ?? [];
  const call = textOf(id).slice(-KEPT_OF_CALL_ID) || `#${known.length}`;
  if (known.length < LIMITS.iterations) record.tools = [...known.filter(([other]) => other !== call), [call, name]];
}

const tooMany = (what: string) => new Rejection(`It has more than ${LIMITS.iterations} ${what}.`);

function adviceOf(record: LogRecord, rawId: unknown, order: CallOrder): Advice {
  const id = readLabel(rawId, "An advisor block's id");
  if (!id) throw new Rejection("An advisor block has no id, so its call and result cannot be paired.");
  if (!order.includes(id) && order.push(id) > LIMITS.iterations) throw tooMany("advisor calls");
  record.advice ??= [];
  let advice = record.advice.find((known) => known.id === id);
  if (!advice) {
    advice = { id, position: order.indexOf(id) };
    record.advice.push(advice);
  }
  return advice;
}

function readResult(content: JsonObject, lineTime: number | undefined): Partial<Advice> {
  const isError = content.type === "advisor_tool_result_error";
  const marker = typeof content.text === "string" && TRUNCATION_MARKER.exec(content.text.trimEnd().slice(-80));
  return {
    returned: true,
    returned_at: lineTime,
    stop_reason: readLabel(content.stop_reason, "stop_reason"),
    error_code: isError ? (readLabel(content.error_code, "error_code") ?? "unknown") : undefined,
    marker_cap: marker ? readCount(marker[1], "max_tokens") : undefined,
  };
}
