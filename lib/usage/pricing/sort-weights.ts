import { TOKEN_FIELDS } from "@/lib/usage/tokens";
import { NANODOLLAR } from "./money";
import type { Rates } from "./price-book";

// A store sorts by cost with these plain numbers. They decide an order only, and are never shown as money.

export const WEIGHTED_FIELDS = [...TOKEN_FIELDS, "nanodollars"] as const;

const known = new WeakMap<Rates, number[]>();

/** Nano-dollars for each one of WEIGHTED_FIELDS. */
function sortWeights(rates: Rates): number[] {
  let weights = known.get(rates);
  if (!weights) {
    weights = [...TOKEN_FIELDS.map((field) => rates[field]), rates.nanodollar].map(
      (rate) => Number(rate) / Number(NANODOLLAR),
    );
    known.set(rates, weights);
  }
  return weights;
}

/** What is unpriced weighs nothing. */
export const weightsByField = (
  rates: Rates | null,
  sign = 1,
): { [Field in (typeof WEIGHTED_FIELDS)[number]]?: number } =>
  rates ? Object.fromEntries(sortWeights(rates).map((weight, at) => [WEIGHTED_FIELDS[at], sign * weight])) : {};

/** In whole nano-dollars, for counts in the order of WEIGHTED_FIELDS. What is unpriced weighs nothing. */
export function sortWeightOf(counts: number[], rates: Rates | null): number {
  return rates
    ? Math.round(sortWeights(rates).reduce((sum, weight, index) => sum + weight * (counts[index] as number), 0))
    : 0;
}
