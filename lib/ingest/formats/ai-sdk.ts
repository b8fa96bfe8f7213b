import { sumOf } from "@/lib/collections";
import { emitResponse } from "@/lib/ingest/parts/context";
import { namesClaude, readReworded, skipOtherMaker } from "@/lib/ingest/parts/framework";
import { hasCounts } from "@/lib/ingest/parts/usage";
import { isObject, type JsonObject, objectOf, objectsOf } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import { isConversationPart } from "./app-log";
import type { ReaderContext, ReaderFactory } from "./reader";

/** Anthropic's own `usage`, in a result or in a span's copy of its metadata. */
export const usageInMetadata = (metadata: unknown) => objectOf(objectOf(metadata).anthropic).usage;

const isStep = (value: JsonObject) =>
  "inputTokens" in objectOf(value.usage) || hasCounts(usageInMetadata(value.providerMetadata));

/** A result's own fields describe its last step, while its total covers them all. */
function lacksSteps(record: LogRecord, result: JsonObject) {
  const passes = record.usage?.iterations.filter(({ type }) => type !== "advisor_message") ?? [];
  return Number(objectOf(result.totalUsage ?? result.usage).outputTokens) > sumOf(passes, (pass) => pass.output);
}

function readStep(step: JsonObject, envelopes: JsonObject[], context: ReaderContext): boolean {
  const usage = objectOf(step.usage);
  const response = objectOf(step.response);
  const ownUsage = [usageInMetadata(step.providerMetadata), usage.raw].find(hasCounts);
  const model = response.modelId ?? (isObject(step.model) ? step.model.modelId : (step.model ?? step.modelId));
  const isAnthropics = "anthropic" in objectOf(step.providerMetadata) || namesClaude(model);
  if (model && !isAnthropics) return skipOtherMaker(context);
  // OpenAI's own usage has input_tokens too. Counts with no id may be a sum of steps that are logged as well.
  if (ownUsage ? "input_tokens_details" in ownUsage : !(response.id && "inputTokenDetails" in usage)) return false;

  const details = objectOf(usage.inputTokenDetails);
  const record = readReworded({
    id: response.id,
    model,
    stopReason: step.rawFinishReason ?? step.finishReason,
    content: step.content,
    toolCalls: step.toolCalls,
    ownUsage,
    counts: {
      input: usage.inputTokens,
      output: usage.outputTokens,
      cacheRead: details.cacheReadTokens,
      cacheWrite: details.cacheWriteTokens,
    },
  });
  if (lacksSteps(record, step)) context.notice("missing_steps");
  const own = { timestamp: response.timestamp, request_id: objectOf(response.headers)["request-id"] };
  emitResponse(context, record, [own, step, ...envelopes]);
  return true;
}

/** The Vercel AI SDK's results: whole, as steps, as picked fields, or as a lone `usage`. */
export const aiSdkReader: ReaderFactory = (context) => ({
  read(value, envelopes) {
    if (Array.isArray(value.steps) && !isConversationPart(value)) {
      // Each step is a request. What stands beside them repeats the last one, or sums them.
      const around = [value, ...envelopes];
      const known = objectsOf(value.steps).filter((step) => context.attempt(() => context.read(step, around)));
      if (known.length > 0) return true;
    }
    if (isStep(value)) return readStep(value, envelopes, context);
    const isAlone = envelopes.length === 0 || envelopes[0]?.response === value;
    return isAlone && "inputTokens" in value && readStep({ usage: value }, envelopes, context);
  },
});
