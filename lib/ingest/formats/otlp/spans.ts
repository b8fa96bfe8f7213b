import { usageInMetadata } from "@/lib/ingest/formats/ai-sdk";
import type { ReaderContext } from "@/lib/ingest/formats/reader";
import { readCount, readDuration, readLabel } from "@/lib/ingest/parts/fields";
import { type FrameworkCounts, namesClaude, readReworded } from "@/lib/ingest/parts/framework";
import { isMessage, readMessage } from "@/lib/ingest/parts/message";
import { applyRequest, readRequest } from "@/lib/ingest/parts/request";
import { hasCounts } from "@/lib/ingest/parts/usage";
import { type JsonObject, objectOf, objectsOf, parseJson, textOf } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import type { LogRecord } from "@/lib/usage/record";
import { attributesOf, firstOf, tagsOf, timeOrNothing } from "./attributes";

const PARENT_OPERATION = /agent|workflow|chain|tool|step/i;
const USAGE = "gen_ai.usage.";
/** The instrumentations whose input count is Anthropic's own, without the cache. */
const LEAVES_CACHE_OUT = ["opentelemetry.instrumentation.bedrock", "@traceloop/instrumentation-anthropic"];
/** The instrumentations that give a request one span, and may leave out the response's id. */
const MAY_LACK_ID =
  /^(?:@traceloop\/instrumentation-(?:anthropic|bedrock)$|logfire\b|(?:@arizeai\/)?openinference[.-])/;
const ADVISOR_DETAILS = `${USAGE}details.advisor_`;

/** Each count under the names that instrumentations give it. A name that starts with a dot is under gen_ai.usage. */
const COUNT_NAMES = {
  input: [".input_tokens", ".prompt_tokens", "llm.token_count.prompt"],
  output: [".output_tokens", ".completion_tokens", "llm.token_count.completion"],
  cacheRead: [
    ".cache_read.input_tokens",
    ".cache_read_input_tokens",
    ".input_tokens.cached",
    ".details.cache_read_tokens",
    ".details.cache_read_input_tokens",
    "ai.usage.inputTokenDetails.cacheReadTokens",
    "ai.usage.cachedInputTokens",
    "llm.token_count.prompt_details.cache_read",
  ],
  cacheWrite: [
    ".cache_creation.input_tokens",
    ".cache_write.input_tokens",
    ".cache_creation_input_tokens",
    ".input_tokens.cache_write",
    ".details.cache_write_tokens",
    ".details.cache_creation_input_tokens",
    "ai.usage.inputTokenDetails.cacheWriteTokens",
    "llm.token_count.prompt_details.cache_write",
  ],
};

function countsIn(span: JsonObject, scope: string): FrameworkCounts {
  const find = (names: string[]) => firstOf(span, ...names.map((name) => name.replace(/^\./, USAGE)));
  const { input, output, cacheRead, cacheWrite } = COUNT_NAMES;
  return {
    input: find(input),
    output: find(output),
    cacheRead: find(cacheRead),
    cacheWrite: find(cacheWrite),
    leavesCacheOut: LEAVES_CACHE_OUT.includes(scope),
  };
}

/** An attribute holds structure either as it is or as JSON. */
const structureOf = (value: unknown) => (typeof value === "string" ? parseJson(value) : value);

function isParent(span: JsonObject): boolean {
  const kind = span["openinference.span.kind"];
  return kind ? kind !== "LLM" : PARENT_OPERATION.test(textOf(span["gen_ai.operation.name"]));
}

/** The advisor as the request offered it: in Anthropic's words, or as one of the AI SDK's provider tools. */
function advisorToolsIn(span: JsonObject): JsonObject[] {
  const parameters = objectOf(structureOf(span["llm.invocation_parameters"]));
  const tools = objectsOf(structureOf(span["gen_ai.tool.definitions"]) ?? parameters.tools).map((tool) => {
    const args = objectOf(tool.args);
    const type = /^anthropic\.(.+)/.exec(textOf(tool.id))?.[1];
    return type ? { ...args, type, max_tokens: args.maxTokens, max_uses: args.maxUses } : tool;
  });
  return tools.filter(({ type }) => textOf(type).startsWith("advisor_"));
}

/** Pydantic AI sums the advisor's tokens and names no model, so they show calls that cannot be priced. */
function callsCountedIn(span: JsonObject): number {
  const hasTokens = Object.keys(span).some((name) => name.startsWith(ADVISOR_DETAILS) && Number(span[name]) > 0);
  return readCount(span[`${ADVISOR_DETAILS}iterations`], "advisor_iterations", LIMITS.iterations) || Number(hasTokens);
}

/** OpenInference and OpenLLMetry flatten each call into attributes. */
const FLAT_TOOL_NAME =
  /^(?:llm\.output_messages\.\d+\.message\.tool_calls\.\d+\.tool_call|gen_ai\.completion\.\d+\.tool_calls\.\d+)(?=(?:\.function)?\.name$)/;

const toolCallsIn = (span: JsonObject) =>
  structureOf(span["ai.response.toolCalls"]) ??
  Object.entries(span).flatMap(([key, name]) => {
    const call = FLAT_TOOL_NAME.exec(key)?.[0];
    return call ? { id: span[`${call}.id`], name } : [];
  });

const MODEL_CALL = /^(?:chat|completion|text_completion|generate_content|LLM)$/;

/** The span's own id stands in for the response's only where the span says that it is a call to a model. */
function ownIdOf({ traceId, spanId }: JsonObject, span: JsonObject, scope: string): string | undefined {
  const operation = firstOf(span, "openinference.span.kind", "gen_ai.operation.name", "llm.request.type");
  const isModelCall = operation === undefined ? scope === "logfire.anthropic" : MODEL_CALL.test(textOf(operation));
  return isModelCall && spanId && MAY_LACK_ID.test(scope) ? `span_${traceId ?? ""}${spanId}`.toLowerCase() : undefined;
}

function responseIn(
  logged: JsonObject,
  span: JsonObject,
  scope: string,
  context: ReaderContext,
): LogRecord | undefined {
  const whole = structureOf(span["output.value"]);
  if (isMessage(whole) && whole.id && hasCounts(whole.usage) && namesClaude(whole.model)) return readMessage(whole);
  const model = firstOf(span, "gen_ai.response.model", "ai.response.model", "gen_ai.request.model", "llm.model_name");
  const ownUsage =
    structureOf(span[`${USAGE}raw`]) ?? usageInMetadata(structureOf(span["ai.response.providerMetadata"]));
  const counts = countsIn(span, scope);
  if (!namesClaude(model) || (!hasCounts(ownUsage) && counts.input === undefined)) return undefined;
  const responseId = firstOf(span, "gen_ai.response.id", "ai.response.id");
  const id = responseId ?? ownIdOf(logged, span, scope);
  if (!id) return void context.notice("span_without_id");

  const messages = structureOf(span["gen_ai.output.messages"]);
  const content = Array.isArray(messages) ? objectsOf(messages).flatMap(({ parts }) => parts) : undefined;
  const [stopReason] = [span["gen_ai.response.finish_reasons"]].flat();
  const record = readReworded({ id, model, stopReason, content, toolCalls: toolCallsIn(span), ownUsage, counts });
  if (!responseId) record.unmatchable = true;
  const calls = callsCountedIn(span);
  if (calls > 0 && record.usage?.drops_advisor) Object.assign(record.usage, { advisor_calls: calls, summed: true });
  return record;
}

/** Reads one span. Only that of a request to Claude counts: the spans around it repeat its usage. */
export function readSpan(logged: JsonObject, resource: JsonObject, scope: string, context: ReaderContext) {
  if (scope.includes("claude_code") || textOf(logged.name).startsWith("claude_code.")) {
    context.notice("repeats_events");
    return context.skip();
  }
  const span = attributesOf(logged);
  const record = !isParent(span) && responseIn(logged, span, scope, context);
  if (!record) return context.skip();

  const tools = advisorToolsIn(span);
  if (tools.length > 0) applyRequest(record, readRequest({ tools }), undefined);
  record.region = readRequest({ model: span["gen_ai.request.model"] }).fields.region;
  record.time = context.time(timeOrNothing(logged.startTimeUnixNano), "The span's start");
  record.duration_ms = readDuration((Number(logged.endTimeUnixNano) - Number(logged.startTimeUnixNano)) / 1e6);
  record.conversation = readLabel(firstOf(span, "gen_ai.conversation.id", "session.id"), "The conversation's id");
  record.user = readLabel(firstOf({ ...resource, ...span }, "user.email", "user.id"), "The user");
  record.tags = tagsOf(resource, { service: serviceOf(resource) });
  context.emit(record);
}

/** A program that was given no name calls itself unknown_service, followed by its path. */
export function serviceOf(resource: JsonObject): string | undefined {
  const name = textOf(resource["service.name"]);
  return name && !name.startsWith("unknown_service") ? name : undefined;
}
