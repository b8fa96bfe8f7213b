import { emitResponse } from "@/lib/ingest/parts/context";
import { namesClaude, readReworded, skipOtherMaker } from "@/lib/ingest/parts/framework";
import { hasCounts } from "@/lib/ingest/parts/usage";
import { isObject, type JsonObject, objectOf, objectsOf, textOf } from "@/lib/json";
import type { ReaderContext, ReaderFactory } from "./reader";

/** A message's fields lie under `kwargs` when it is stringified, under `data` in `toDict()`, and bare in Python's dump. */
function fieldsOf(value: JsonObject): JsonObject | undefined {
  const isDict = /^(?:ai|AIMessageChunk)$/.test(textOf(value.type));
  const fields = value.kwargs ?? (isDict ? value.data : undefined) ?? value;
  if (!isObject(fields) || !isObject(fields.response_metadata)) return undefined;
  return hasCounts(fields.usage_metadata) || hasCounts(fields.response_metadata.usage) ? fields : undefined;
}

/** A stream's chunks are added up field by field, which leaves only the list of iterations to trust. */
function ownUsageIn(metadata: JsonObject) {
  const usage = objectOf(metadata.usage);
  const isWhole = "input_tokens" in usage && "output_tokens" in usage;
  return isWhole || objectsOf(usage.iterations).length > 0 ? usage : undefined;
}

function readFields(fields: JsonObject, envelopes: JsonObject[], context: ReaderContext): true {
  const metadata = { ...objectOf(fields.additional_kwargs), ...objectOf(fields.response_metadata) };
  const model = metadata.model ?? metadata.model_name ?? metadata.model_id;
  const maker = model ?? metadata.model_provider;
  if (maker && !namesClaude(maker) && metadata.model_provider !== "anthropic") return skipOtherMaker(context);
  const counts = objectOf(fields.usage_metadata);
  const details = objectOf(counts.input_token_details);
  // LangChain.js once added a stream's cache counts twice, so Anthropic's own come first wherever it kept them.
  const own = objectOf(metadata.usage);
  const longWrites = objectOf(own.cache_creation).ephemeral_1h_input_tokens ?? details.ephemeral_1h_input_tokens;
  const record = readReworded({
    id: metadata.id ?? fields.id,
    model,
    stopReason: metadata.stop_reason ?? metadata.stopReason,
    // An answer of plain text is a string, which shows that no advisor was called.
    content: typeof fields.content === "string" ? [] : fields.content,
    toolCalls: fields.tool_calls,
    ownUsage: ownUsageIn(metadata),
    counts: {
      input: counts.input_tokens,
      output: counts.output_tokens,
      cacheRead: own.cache_read_input_tokens ?? details.cache_read,
      // Python gives the writes either as one count or by their lifetimes.
      cacheWrite:
        own.cache_creation_input_tokens ??
        (details.cache_creation || Number(details.ephemeral_5m_input_tokens ?? 0) + Number(longWrites ?? 0)),
      longWrites,
    },
  });
  emitResponse(context, record, envelopes, fields.content);
  return true;
}

/** What an agent returns, or a callback gets. Earlier turns come again in it, so only messages with an id count. */
function messagesIn(value: JsonObject): JsonObject[] {
  const listed = Array.isArray(value.generations)
    ? objectsOf(value.generations.flat()).map(({ message }) => message)
    : !("model" in value || "response" in value) && value.messages;
  return objectsOf(listed).flatMap((message) => {
    const fields = fieldsOf(message);
    return fields?.id ? [fields] : [];
  });
}

/** LangChain's AI messages, from JavaScript or Python. */
export const langChainReader: ReaderFactory = (context) => ({
  read(value, envelopes) {
    const fields = fieldsOf(value);
    if (fields) return readFields(fields, [value, ...envelopes], context);
    if (!value.messages && !value.generations) return false;
    const messages = messagesIn(value);
    for (const message of messages) context.attempt(() => readFields(message, [value, ...envelopes], context));
    return messages.length > 0;
  },
});
