import { TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";
import { NANODOLLAR } from "./money";
import type { Rates } from "./price-book";

// A store sorts by cost with these plain numbers. They decide an order only, and are never shown as money.

export const WEIGHTED_FIELDS = [...TOKEN_FIELDS, "nanodollars"] as const;

const known = new WeakMap<Rates, number[]>();

/** Nano-dollars for each one of WEIGHTED_FIELDS. */
export function sortWeights(rates: Rates): number[] {
  let weights = known.get(rates);
  if (!weights) {
    weights = [...TOKEN_FIELDS.map((field) => rates[field]), rates.nanodollar].map(
      (rate) => Number(rate) / Number(NANODOLLAR),
    );
    known.set(rates, weights);
  }
  return weights;
}

/** In whole nano-dollars. What is unpriced weighs nothing. */
export function sortWeightOf(tokens: Tokens, rates: Rates | null): number {
  if (!rates) return 0;
  const weights = sortWeights(rates);
  return Math.round(
    WEIGHTED_FIELDS.reduce((sum, field, index) => sum + (tokens[field] ?? 0) * (weights[index] as number), 0),
  );
}
