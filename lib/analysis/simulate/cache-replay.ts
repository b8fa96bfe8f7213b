import { promptOf, type Tokens, writesOf } from "@/lib/usage/tokens";
import type { Call } from "./conversation";
import type { CacheUse, Caching } from "./sums";

export const LIFE_MS = { "5m": 5 * 60_000, "1h": 60 * 60_000 };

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

export const isHit = (use: CacheUse, setting: Caching) =>
  setting !== "off" && (setting === "5m" ? use.read5m : use.read1h) > 0;

/** The setting that a call ran under: its request's, else what its tokens show. Undefined where neither tells. */
export function loggedCaching({ labels, tokens, tariff }: Call): Caching | undefined {
  if (labels.options?.caching) return labels.options.caching;
  if (writesOf(tokens) > 0) return tokens.write_1h > 0 ? "1h" : "5m";
  return tokens.cache_read === 0 && (labels.options || tokens.input >= tariff.minCachedPrompt) ? "off" : undefined;
}
