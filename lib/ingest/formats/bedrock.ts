import { sumOf } from "@/lib/collections";
import { type Body, readBody } from "@/lib/ingest/parts/body";
import { emitResponse } from "@/lib/ingest/parts/context";
import { Rejection, readCount, readLabel } from "@/lib/ingest/parts/fields";
import { namesClaude, skipOtherMaker } from "@/lib/ingest/parts/framework";
import { addTool } from "@/lib/ingest/parts/message";
import { applyUsage } from "@/lib/ingest/parts/usage";
import { type JsonObject, objectOf, objectsOf, textOf, unquoted } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import type { ReaderFactory } from "./reader";

/** Such a profile's id names no model, so the response may be Claude's. */
const OWN_PROFILE = /application-inference-profile\//;

/** Converse has a shape of its own, and a log may have no body at all. Bedrock's input counts leave the cache out. */
function readCounts(log: JsonObject, body: unknown): Body {
  const [input, output] = [objectOf(log.input), objectOf(log.output)];
  const parts = objectsOf([body].flat());
  const usage = objectOf(parts.map((part) => part.usage ?? objectOf(part.metadata).usage).find(Boolean));
  const input_tokens = usage.inputTokens ?? input.inputTokenCount;
  if (input_tokens === undefined) throw new Rejection("The invocation has no token counts, so its cost is unknown.");
  const stopReason = parts.map((part) => part.stopReason ?? objectOf(part.messageStop).stopReason).find(Boolean);
  const longWrites = objectsOf(usage.cacheDetails).filter(({ ttl }) => ttl === "1h");
  const record: LogRecord = {
    kind: "response",
    id: "",
    stop_reason: readLabel(stopReason, "stopReason"),
    unmatchable: true,
  };
  applyUsage(record, {
    input_tokens,
    output_tokens: usage.outputTokens ?? output.outputTokenCount,
    cache_read_input_tokens: usage.cacheReadInputTokens ?? input.cacheReadInputTokenCount,
    cache_creation_input_tokens: usage.cacheWriteInputTokens ?? input.cacheWriteInputTokenCount,
    cache_creation: {
      ephemeral_1h_input_tokens: sumOf(longWrites, ({ inputTokens }) => readCount(inputTokens, "cacheDetails")),
    },
  });
  for (const part of parts) {
    const blocks = [
      ...objectsOf(objectOf(objectOf(part.output).message).content),
      objectOf(part.contentBlockStart).start,
    ];
    for (const { toolUseId, name } of objectsOf(blocks.map((block) => objectOf(block).toolUse)))
      addTool(record, toolUseId, name);
  }
  return { record, blocks: undefined };
}

/** Amazon Bedrock's model invocation logs. Only their `modelId` shows a regional rate. */
export const bedrockReader: ReaderFactory = (context) => ({
  read(log, envelopes) {
    if (log.schemaType !== "ModelInvocationLog") return false;
    const body = unquoted(objectOf(log.output).outputBodyJson);
    const message = readBody(body);
    if (!message && (log.errorCode || log.operation === "CountTokens")) {
      context.skip();
      return true;
    }
    if (!message && !namesClaude(log.modelId) && !OWN_PROFILE.test(textOf(log.modelId))) return skipOtherMaker(context);
    const { record, blocks } = message ?? readCounts(log, body);
    // Bedrock gives each invocation an id of its own, which is all that ties a log without a body to one with it.
    record.request_id = readLabel(log.requestId, "requestId");
    const request = { ...objectOf(unquoted(objectOf(log.input).inputBodyJson)), model: log.modelId };
    const parts = objectsOf([body].flat());
    const duration_ms = parts
      .map(
        (part) =>
          objectOf(part.metrics ?? objectOf(part.metadata).metrics).latencyMs ??
          objectOf(part["amazon-bedrock-invocationMetrics"]).invocationLatency,
      )
      .find(Boolean);
    emitResponse(
      context,
      record,
      [{ timestamp: log.timestamp, duration_ms, tags: log.requestMetadata, request }, ...envelopes],
      blocks,
    );
    return true;
  },
});
