import { getOrCreate } from "@/lib/collections";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { API_MISS_CAUSES, type MissCause, type UsageRow } from "@/lib/usage/row";
import { MISSED_PARTS_PER_TOKEN, promptOf, writesOf } from "@/lib/usage/tokens";
import type { DerivedRecord } from "./index";

export const LIFE_MS = { "5m": 5 * 60_000, "1h": 60 * 60_000 };
/** A prompt that shrank by more than a tenth has started afresh. */
export const continues = (prompt: number, earlierPrompt: number) => prompt >= 0.9 * earlierPrompt;
/** A smaller shortfall is the usual rounding to cache breakpoints. */
const LEAST_MISS = { tokens: 1024, share: 1 / 20 };

interface Chain {
  previous?: UsageRow;
  lifeMs: number;
}

/** Sets each executor pass against the one before it in its thread, and marks what it failed to read from the cache. */
export function markCacheMisses(recordsInOrder: DerivedRecord[], book: PriceBook) {
  const chains = new Map<string | null, Chain>();
  for (const { kind, thread, rows, merged } of recordsInOrder) {
    const chain = getOrCreate(chains, thread, (): Chain => ({ lifeMs: LIFE_MS["5m"] }));
    if (kind === "compaction") chain.previous = undefined;
    let apiReason = merged.cache_miss_reason;
    for (const row of rows) {
      if (row.kind.role === "compaction") chain.previous = undefined;
      if (row.kind.role !== "executor" || row.kind.summed || promptOf(row.tokens) === 0) continue;
      if (chain.previous) markMiss(row, chain.previous, chain.lifeMs, apiReason, book);
      if (row.tokens.write_1h > 0) chain.lifeMs = LIFE_MS["1h"];
      chain.previous = row;
      // The API's reason is about the request, and so about its first pass.
      apiReason = undefined;
    }
  }
}

function markMiss(row: UsageRow, previous: UsageRow, lifeMs: number, apiReason: string | undefined, book: PriceBook) {
  const { tokens } = row;
  const [prompt, earlierPrompt] = [promptOf(tokens), promptOf(previous.tokens)];
  if (!continues(prompt, earlierPrompt)) return;
  const cached = previous.tokens.cache_read + writesOf(previous.tokens);
  const had = cached || earlierPrompt;
  const missed = Math.min(had, prompt) - tokens.cache_read;
  if (missed <= LEAST_MISS.tokens || missed <= had * LEAST_MISS.share) return;

  const hasChangedModel = book.canonical(row.kind.model) !== book.canonical(previous.kind.model);
  const hasExpired = row.time !== null && previous.time !== null && row.time - previous.time > lifeMs;
  let cause: MissCause = API_MISS_CAUSES.find((known) => known === apiReason) ?? "prefix_changed";
  if (cached === 0) {
    const couldHaveHit = !hasChangedModel && !hasExpired && earlierPrompt >= book.minCachedPrompt(row.kind.model);
    if (!couldHaveHit || tokens.input < prompt) return;
    cause = "never_cached";
  } else if (hasChangedModel) cause = "model_changed";
  else if (hasExpired) cause = "expired";

  const partsOf = (count: number) =>
    Math.round((MISSED_PARTS_PER_TOKEN * missed * count) / (prompt - tokens.cache_read));
  const [write_5m, write_1h] = [partsOf(tokens.write_5m), partsOf(tokens.write_1h)];
  row.kind = { ...row.kind, miss: cause };
  row.missed = { input: MISSED_PARTS_PER_TOKEN * missed - write_5m - write_1h, write_5m, write_1h };
}
