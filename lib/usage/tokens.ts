/** Everything that is billed by count. `input` excludes cache reads and writes. */
export const TOKEN_FIELDS = ["input", "cache_read", "write_5m", "write_1h", "output", "searches"] as const;
export type TokenField = (typeof TOKEN_FIELDS)[number];
export type Tokens = Record<TokenField, number>;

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
  return total;
}

export const copyTokens = (tokens: Tokens) => addTokens(noTokens(), tokens);
