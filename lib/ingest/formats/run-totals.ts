import { Rejection, readCount, readLabel } from "@/lib/ingest/parts/fields";
import { readIteration } from "@/lib/ingest/parts/usage";
import { type JsonObject, objectOf } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import type { Iteration } from "@/lib/usage/record";
import { addTokens, TOKEN_FIELDS } from "@/lib/usage/tokens";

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

/**
 * A process that takes several prompts reports running totals, while a resumed session starts again from zero.
 * Returns what this result adds to the one before it.
 */
export function sinceLastResult(totals: Iteration[], earlier: Iteration[], result: JsonObject, mainModel?: string) {
  const growth = totals.map((total) => {
    const before = earlier.find(({ model }) => model === total.model);
    return before ? (addTokens({ ...total }, before, -1) as Iteration) : total;
  });
  const thisTurn = readIteration(objectOf(result.usage), "message", undefined, LIMITS.summedTokens);
  const neverShrank =
    earlier.every(({ model }) => totals.some((total) => total.model === model)) &&
    growth.every((grown) => grown.input >= 0 && grown.cache_read >= 0 && grown.output >= 0);
  const grewByThisTurn = growth.some(
    (grown) =>
      (!mainModel || isSameModel(grown.model, mainModel)) &&
      thisTurn.output > 0 &&
      grown.output >= thisTurn.output &&
      grown.input >= thisTurn.input,
  );
  const isRunningTotal = typeof result.result_index === "number" ? result.result_index > 0 : grewByThisTurn;
  if (!isRunningTotal || !neverShrank) return totals;
  for (const grown of growth) for (const field of TOKEN_FIELDS) grown[field] = Math.max(0, grown[field]);
  return growth;
}
