/** Everything that is billed by count. `input` excludes cache reads and writes. */
export const TOKEN_FIELDS = ["input", "cache_read", "write_5m", "write_1h", "output", "searches"] as const;
export type TokenField = (typeof TOKEN_FIELDS)[number];
export type Tokens = Record<TokenField, number> & {
  /** Spend that a log reports in dollars alone, with no tokens to explain it. */
  nanodollars?: number;
};

/** The parts of a prompt, from its start to its end. */
export const PROMPT_FIELDS = ["cache_read", "write_1h", "write_5m", "input"] as const;

/** A miss is shared out over the ways in which its prompt was billed, so it is counted in parts of a token. */
export const MISSED_PARTS_PER_TOKEN = 1000;
export type MissedTokens = Record<"input" | "write_5m" | "write_1h", number>;

export const missedTokenCount = (missed: MissedTokens) =>
  Math.round((missed.input + missed.write_5m + missed.write_1h) / MISSED_PARTS_PER_TOKEN);

export const noTokens = (): Tokens => ({ input: 0, cache_read: 0, write_5m: 0, write_1h: 0, output: 0, searches: 0 });

export const writesOf = (tokens: Tokens) => tokens.write_5m + tokens.write_1h;

export const promptOf = (tokens: Tokens) => tokens.input + tokens.cache_read + writesOf(tokens);

export const hasTokens = (tokens: Tokens) => promptOf(tokens) + tokens.output + tokens.searches > 0;

export function addTokens(total: Tokens, more: Tokens, sign = 1): Tokens {
  total.input += sign * more.input;
  total.cache_read += sign * more.cache_read;
  total.write_5m += sign * more.write_5m;
  total.write_1h += sign * more.write_1h;
  total.output += sign * more.output;
  total.searches += sign * more.searches;
  if (more.nanodollars) total.nanodollars = (total.nanodollars ?? 0) + sign * more.nanodollars;
  return total;
}

export const copyTokens = (tokens: Tokens) => addTokens(noTokens(), tokens);
