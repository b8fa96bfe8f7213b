import { promptOf, type Tokens, writesOf } from "@/lib/usage/tokens";
import { type Call, gapBefore } from "./conversation";

export const CACHING_SETTINGS = ["off", "5m", "1h"] as const;
export type Caching = (typeof CACHING_SETTINGS)[number];

const LIFE_MS = { "5m": 5 * 60_000, "1h": 60 * 60_000 };

export type Cacheable = Pick<Call, "tokens" | "at" | "previous" | "compactions" | "minCachedPrompt">;

export function isHit(call: Cacheable, setting: Caching): boolean {
  const { previous } = call;
  if (setting === "off" || !previous) return false;
  const cached = promptOf(previous.tokens);
  return (
    cached >= call.minCachedPrompt &&
    promptOf(call.tokens) >= cached &&
    call.compactions === previous.compactions &&
    (gapBefore(call) ?? 0) <= LIFE_MS[setting]
  );
}

/** The call's tokens as they would have been billed under a caching setting. */
export function tokensUnder(call: Cacheable, setting: Caching): Tokens {
  const prompt = promptOf(call.tokens);
  const isPlain = setting === "off" || prompt < call.minCachedPrompt;
  const read = call.previous && isHit(call, setting) ? promptOf(call.previous.tokens) : 0;
  const written = isPlain ? 0 : prompt - read;
  return {
    input: isPlain ? prompt : 0,
    cache_read: read,
    write_5m: setting === "5m" ? written : 0,
    write_1h: setting === "1h" ? written : 0,
    output: call.tokens.output,
    searches: call.tokens.searches,
  };
}

/** The setting that a call ran under: its request's, else what its tokens show. Undefined where neither tells. */
export function loggedCaching({ labels, tokens, minCachedPrompt }: Call): Caching | undefined {
  if (labels.options?.caching) return labels.options.caching;
  if (writesOf(tokens) > 0) return tokens.write_1h > 0 ? "1h" : "5m";
  return tokens.cache_read === 0 && (labels.options || tokens.input >= minCachedPrompt) ? "off" : undefined;
}
