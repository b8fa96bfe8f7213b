import { Rejection, readCount, readLabel } from "@/lib/ingest/parts/fields";
import { type JsonObject, objectOf } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import type { Iteration } from "@/lib/usage/record";

const isSameModel = (a: string | undefined, b: string | undefined) =>
  normalizeModelId(a ?? "") === normalizeModelId(b ?? "");

/** A result's `modelUsage`, as one iteration per model. */
export function readModelUsage(modelUsage: unknown, result: JsonObject, mainModel: string | undefined): Iteration[] {
  const entries = Object.entries(objectOf(modelUsage));
  if (entries.length > LIMITS.iterations) throw new Rejection(`modelUsage has more than ${LIMITS.iterations} models.`);
  const usage = objectOf(result.usage);
  return entries.map(([name, value]) => {
    const totals = objectOf(value);
    const model = readLabel(name, "A model in modelUsage") ?? "unknown";
    // Older versions split only the main thread's writes, in `usage`.
    const isMain = mainModel
      ? isSameModel(model, mainModel)
      : totals.cacheCreationInputTokens === usage.cache_creation_input_tokens;
    const mainLongWrites = isMain ? objectOf(usage.cache_creation).ephemeral_1h_input_tokens : 0;
    const count = (field: string, otherwise?: unknown) =>
      readCount(totals[field] ?? otherwise, field, LIMITS.summedTokens);
    const writes = count("cacheCreationInputTokens");
    const longWrites = Math.min(writes, count("cacheCreationEphemeral1hInputTokens", mainLongWrites));
    return {
      type: "run_total",
      model,
      input: count("inputTokens"),
      cache_read: count("cacheReadInputTokens"),
      write_5m: writes - longWrites,
      write_1h: longWrites,
      output: count("outputTokens"),
      searches: count("webSearchRequests"),
    };
  });
}
