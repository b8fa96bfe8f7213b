// What each prompt of a thread would read from the cache under either TTL, for the executor and for the advisor.

import { continues, LIFE_MS } from "@/lib/usage/derive/cache-misses";
import { API_MISS_CAUSES, type MissCause } from "@/lib/usage/row";
import { promptOf, type Tokens, writesOf } from "@/lib/usage/tokens";
import type { Call, Pass } from "./conversation";
import type { CacheUse, Caching, Summable } from "./sums";

const PREFIX_CAUSES = new Set<MissCause | undefined>([...API_MISS_CAUSES, "prefix_changed"]);

/** A miss that no TTL would have prevented, and that a steady start of the prompt would. */
export const isPrefixMiss = ({ miss }: { miss?: MissCause }) => PREFIX_CAUSES.has(miss);

/** One thread's executor passes. Given them in order, it works out what each would read under either TTL. */
export class ExecutorChain {
  /** The cache TTL that the thread's tokens show. Undefined where they do not tell. */
  ttl: Caching | undefined;
  /** Whether the thread ever missed because its prefix changed. Undefined until a pass could have read the cache. */
  breaks: boolean | undefined;
  /** Some pass could have read what another left. */
  isChained = false;
  private previous: Pass | undefined;
  /** The tokens that the thread's first pass read from the cache. Other threads share them, and so keep them cached. */
  private sharedPrefix = 0;

  add(pass: Pass) {
    const { tokens } = pass;
    const prompt = promptOf(tokens);
    if (!pass.rateClass.isExecutorPass || prompt === 0) return;
    const read = tokens.cache_read;
    const cached = read + writesOf(tokens);
    pass.cacheable = cached || (prompt < pass.rateClass.minCachedPrompt ? 0 : prompt);
    pass.read5m = pass.read1h = pass.predicted = read;

    const { previous } = this;
    if (!previous) this.sharedPrefix = read;
    else if (
      previous.compactions === pass.compactions &&
      previous.rateClass.model === pass.rateClass.model &&
      previous.cacheable > 0 &&
      continues(prompt, promptOf(previous.tokens))
    )
      this.follow(previous, pass);
    this.previous = pass;

    if (tokens.write_1h > 0) this.ttl = "1h";
    else if (tokens.write_5m > 0 && this.ttl !== "1h") this.ttl = "5m";
    else if (cached === 0 && pass.cacheable > 0) this.ttl ??= "off";
  }

  private follow(previous: Pass, pass: Pass) {
    const read = pass.tokens.cache_read;
    const gap = pass.time && previous.time ? pass.time - previous.time : 0;
    const readable = Math.max(read, Math.min(previous.cacheable, pass.cacheable));
    const hadExpired = gap > (this.ttl === "1h" ? LIFE_MS["1h"] : LIFE_MS["5m"]);
    const wasUncached = previous.tokens.cache_read + writesOf(previous.tokens) === 0;
    // What happened within the TTL is kept as logged, misses too, since another TTL would not have changed it.
    const whileAlive = hadExpired || wasUncached ? readable : read;
    const onceExpired = hadExpired ? read : Math.min(read, this.sharedPrefix);
    pass.read5m = gap <= LIFE_MS["5m"] ? whileAlive : onceExpired;
    pass.read1h = gap <= LIFE_MS["1h"] ? whileAlive : onceExpired;
    pass.isChained = this.isChained = true;
    pass.predicted = hadExpired
      ? Math.min(this.sharedPrefix, pass.cacheable)
      : Math.min(previous.cacheable, pass.cacheable);
    const hasHit = 2 * read >= readable;
    pass.wasPredicted = hasHit !== hadExpired;

    if (!wasUncached) this.breaks ??= false;
    if (!pass.missed || !isPrefixMiss(pass.kind)) return;
    this.breaks = true;
    pass.broken = { ...pass.missed, read5m: gap <= LIFE_MS["5m"] ? readable - read : 0, read1h: readable - read };
  }
}

export interface Prompt {
  tokens: Tokens;
  at: number | null;
  compactions: number;
}

/** Null where the log cannot tell, as for undated calls and those that share their response's time. */
export function gapBetween(previous: Prompt | undefined, { at }: Prompt): number | null {
  return at && previous?.at && at !== previous.at ? at - previous.at : null;
}

/** With caching on, an advisor call reads the prompt before it and writes the rest, or else writes all of its own. */
export function cacheUseOf(call: Prompt, previous: Prompt | undefined, minCachedPrompt: number): CacheUse {
  const prompt = promptOf(call.tokens);
  const cached = previous?.compactions === call.compactions ? promptOf(previous.tokens) : 0;
  const readable = cached >= minCachedPrompt && prompt >= cached ? cached : 0;
  const gap = gapBetween(previous, call) ?? 0;
  return {
    cacheable: prompt < minCachedPrompt ? 0 : prompt,
    read5m: gap <= LIFE_MS["5m"] ? readable : 0,
    read1h: gap <= LIFE_MS["1h"] ? readable : 0,
  };
}

const readsUnder = (use: Omit<CacheUse, "cacheable">, setting: Caching) =>
  setting === "off" ? 0 : setting === "5m" ? use.read5m : use.read1h;

/** The setting that a call ran under: its request's, else what its tokens show. Undefined where neither tells. */
export function loggedCaching({ labels, tokens, rateClass }: Call): Caching | undefined {
  if (labels.options?.caching) return labels.options.caching;
  if (writesOf(tokens) > 0) return tokens.write_1h > 0 ? "1h" : "5m";
  return tokens.cache_read === 0 && (labels.options || tokens.input >= rateClass.minCachedPrompt) ? "off" : undefined;
}

/**
 * The reads that `cacheUseOf` predicts for a cached call and that the call did not get. Expiry was not the cause, so no
 * other TTL brings them back.
 */
export function shortfallOf(call: Call, use: CacheUse): Summable["broken"] {
  const missed = readsUnder(call, loggedCaching(call) ?? "off") - call.tokens.cache_read;
  if (missed <= 0) return undefined;
  return {
    input: 0,
    write_5m: 0,
    write_1h: 0,
    read5m: Math.min(missed, use.read5m),
    read1h: Math.min(missed, use.read1h),
  };
}
