import { isObject, type JsonObject, objectOf } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { ASSUMED } from "@/lib/usage/pricing/assumptions";
import type { Iteration, LogRecord } from "@/lib/usage/record";
import { Rejection, readCount, readLabel } from "./fields";

export const hasCounts = (usage: unknown): usage is JsonObject =>
  isObject(usage) && ("input_tokens" in usage || "output_tokens" in usage || "iterations" in usage);

/** Whether token counts lie anywhere inside, in JSON logged as a string too. */
export function mentionsCounts(value: unknown, depth = 12): boolean {
  if (typeof value === "string") return /input_?[tT]okens\\*"/.test(value);
  if (typeof value !== "object" || value === null || depth === 0) return false;
  return (
    hasCounts(value) ||
    "inputTokens" in value ||
    Object.values(value as JsonObject).some((inner) => mentionsCounts(inner, depth - 1))
  );
}

const CACHE_IN_INPUT =
  "Its input count includes the cache, and the advisor's cost is missing. Log the whole LangChain message, with its response_metadata, or the AI SDK result's steps, with their providerMetadata. Or use `advisor-ledger proxy`.";
const DETAILS_OF_INPUT = ["input_token_details", "input_tokens_details", "inputTokenDetails", "cachedInputTokens"];

/** Anthropic's input count leaves the cache out. Frameworks add it in, and say so by details of it or by their total. */
function includesCache(usage: JsonObject): boolean {
  if (usage.total_tokens !== undefined) {
    const count = (field: string) => (typeof usage[field] === "number" ? usage[field] : 0);
    const cached = count("cache_read_input_tokens") + count("cache_creation_input_tokens");
    const input = count("input_tokens");
    if (cached > 0 && input >= cached && usage.total_tokens === input + count("output_tokens")) return true;
  }
  return DETAILS_OF_INPUT.some((key) => usage[key] !== undefined);
}

/** For a value that no reader knew. */
export function refuseCacheInInput(value: JsonObject) {
  if ([value, value.usage, value.usage_metadata].some((usage) => isObject(usage) && includesCache(usage)))
    throw new Rejection(CACHE_IN_INPUT);
}

export function readIteration(counts: JsonObject, type: string, model: string | undefined, max?: number): Iteration {
  const split = objectOf(counts.cache_creation);
  const longWrites = readCount(split.ephemeral_1h_input_tokens, "ephemeral_1h_input_tokens", max);
  const shortWrites = readCount(split.ephemeral_5m_input_tokens, "ephemeral_5m_input_tokens", max);
  const writes = readCount(
    counts.cache_creation_input_tokens ?? shortWrites + longWrites,
    "cache_creation_input_tokens",
    max,
  );
  return {
    type,
    model,
    input: readCount(counts.input_tokens, "input_tokens", max),
    cache_read: readCount(counts.cache_read_input_tokens, "cache_read_input_tokens", max),
    write_5m: Math.max(0, writes - longWrites),
    write_1h: longWrites,
    output: readCount(counts.output_tokens, "output_tokens", max),
    searches: 0,
  };
}

export function readIterations(list: unknown): Iteration[] {
  if (list === undefined || list === null) return [];
  if (!Array.isArray(list) || !list.every(isObject)) {
    throw new Rejection("usage.iterations is not a list of objects. Log the response as JSON, at full depth.");
  }
  if (list.length > LIMITS.iterations) throw new Rejection(`It has more than ${LIMITS.iterations} iterations.`);
  return list.map((item) =>
    readIteration(item, readLabel(item.type, "An iteration's type") ?? "unknown", readLabel(item.model, "model")),
  );
}

/** Puts a `usage` object on the record: its iterations where it has any, else its top level, and never both. */
export function applyUsage(record: LogRecord, usage: JsonObject) {
  if (includesCache(usage)) throw new Rejection(CACHE_IN_INPUT);
  const topLevel = readIteration(usage, "message", undefined);
  const itemised = readIterations(usage.iterations);
  const iterations = itemised.length ? itemised : [topLevel];
  const tools = objectOf(usage.server_tool_use);
  const searches = readCount(tools.web_search_requests, "web_search_requests");
  const usedWeb = searches + readCount(tools.web_fetch_requests, "web_fetch_requests") > 0;
  if (searches > 0) {
    const lastPass = iterations.findLast(({ type }) => type === "message" || type === "fallback_message");
    (lastPass ?? (iterations[0] as Iteration)).searches = searches;
  }
  record.usage = {
    itemised: itemised.length > 0 || undefined,
    final: record.stop_reason ? true : undefined,
    summed: (ASSUMED.webToolsHidePromptSize && usedWeb && itemised.length === 0) || undefined,
    iterations,
  };
  applyModifiers(record, usage);
}

export function applyModifiers(record: LogRecord, usage: JsonObject) {
  const unlessUsual = (field: string) => {
    const label = readLabel(usage[field], field);
    return label === "standard" || label === "global" || label === "not_available" ? undefined : label;
  };
  record.service_tier = unlessUsual("service_tier");
  record.inference_geo = unlessUsual("inference_geo");
  record.speed = unlessUsual("speed");
}
