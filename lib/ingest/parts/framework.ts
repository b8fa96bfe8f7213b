// Frameworks reword a response. These are the parts that their readers share.

import type { ReaderContext } from "@/lib/ingest/formats/reader";
import { type JsonObject, objectOf, objectsOf, textOf, unquoted } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import { readCount, readLabel } from "./fields";
import { addTool, applyBlock, type CallOrder } from "./message";
import { applyUsage, hasCounts, readIteration } from "./usage";

export const namesClaude = (model: unknown) => /claude|anthropic/i.test(textOf(model));

/** Passes over a response that is not Claude's, and says so. */
export function skipOtherMaker(context: ReaderContext): true {
  context.notice("other_maker");
  context.skip();
  return true;
}

/** A framework's own counts. Most add the cache into the input. */
export interface FrameworkCounts {
  input: unknown;
  output: unknown;
  cacheRead: unknown;
  cacheWrite: unknown;
  longWrites?: unknown;
  leavesCacheOut?: boolean;
}

export interface Reworded {
  id: unknown;
  model: unknown;
  stopReason: unknown;
  /** Its content, in Anthropic's blocks or the framework's parts. */
  content: unknown;
  /** The tools that it called, where the framework lists them apart from the content. */
  toolCalls?: unknown;
  /** Anthropic's own `usage`, where the framework kept it. */
  ownUsage: unknown;
  counts: FrameworkCounts;
}

/** The others are ambiguous: "stop" also stands for a paused turn. */
const STOP_REASONS = new Map([
  ["tool-calls", "tool_use"],
  ["tool_calls", "tool_use"],
  ["tool_call", "tool_use"],
  ["content-filter", "refusal"],
  ["content_filter", "refusal"],
]);
const OWN_STOP_REASON = /^(?:end_turn|max_tokens|stop_sequence|tool_use|pause_turn|refusal|compaction|model_\w+)$/;

/** The record's id is empty where the response has none. */
export function readReworded({ id, model, stopReason, content, toolCalls, ownUsage, counts }: Reworded): LogRecord {
  const reason = textOf(stopReason);
  const record: LogRecord = {
    kind: "response",
    id: readLabel(id, "id") ?? "",
    model: readLabel(model, "model"),
    stop_reason: OWN_STOP_REASON.test(reason) ? reason : STOP_REASONS.get(reason),
  };
  const order: CallOrder = [];
  for (const part of objectsOf(content)) applyBlock(record, asBlock(part), order);
  for (const call of record.tools ? [] : objectsOf(toolCalls)) {
    const { type, id: callId, name } = asBlock({ ...call, type: "tool_call" });
    if (type === "tool_use") addTool(record, callId, name);
  }
  if (hasCounts(ownUsage)) applyUsage(record, ownUsage);
  else {
    const mayHaveConsulted = !Array.isArray(content) || record.advice !== undefined;
    record.usage = { drops_advisor: true, summed: mayHaveConsulted || undefined, iterations: [executorIn(counts)] };
  }
  // A framework gives a result only once the response has ended, whether or not it keeps the reason.
  if (record.usage) record.usage.final = true;
  return record;
}

function executorIn(counts: FrameworkCounts) {
  const input = readCount(counts.input, "The input count");
  const cacheRead = readCount(counts.cacheRead, "The count of cache reads");
  const longWrites = readCount(counts.longWrites, "The count of cache writes");
  const cacheWrite = Math.max(longWrites, readCount(counts.cacheWrite, "The count of cache writes"));
  const cached = cacheRead + cacheWrite;
  const usage = {
    // A count that is smaller than the cache cannot include it.
    input_tokens: counts.leavesCacheOut || input < cached ? input : input - cached,
    output_tokens: counts.output,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
    cache_creation: { ephemeral_1h_input_tokens: longWrites },
  };
  return readIteration(usage, "message", undefined);
}

/** A tool's call, or the advisor's result, as Anthropic words it. Only the server's tools have ids that begin so. */
function asBlock(part: JsonObject): JsonObject {
  const id = part.toolCallId ?? part.tool_call_id ?? part.id;
  const isServers = textOf(id).startsWith("srvtoolu_");
  if (/tool[-_]call$/.test(textOf(part.type)))
    return {
      type: isServers || part.providerExecuted ? "server_tool_use" : "tool_use",
      id,
      name: part.toolName ?? part.name,
    };
  if (!isServers) return part;
  const logged = objectOf(unquoted(part.output ?? part.response ?? part.result ?? part.error));
  const result = "value" in logged ? objectOf(logged.value) : logged;
  if (!textOf(result.type).startsWith("advisor_")) return part;
  const content = { stop_reason: result.stopReason, error_code: result.errorCode, ...result };
  return { type: "advisor_tool_result", tool_use_id: id, content };
}
