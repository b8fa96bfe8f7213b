import { sumOf } from "@/lib/collections";
import { type Money, sumMoney } from "@/lib/usage/pricing/money";
import { costOf, type Rates, wasteOf } from "@/lib/usage/pricing/price-book";
import type { RowKind } from "@/lib/usage/row";
import { addTokens, type MissedTokens, noTokens, promptOf, type Tokens } from "@/lib/usage/tokens";
import type { Tariff } from "./tariff";

export const CACHING_SETTINGS = ["off", "5m", "1h"] as const;
export type Caching = (typeof CACHING_SETTINGS)[number];

/** What a prompt would do with caching on: how much of it goes through the cache, and how much of that is read. */
export interface CacheUse {
  cacheable: number;
  read5m: number;
  read1h: number;
}

export interface Summable extends CacheUse {
  tariff: Tariff;
  tokens: Tokens;
  /** What an executor pass would read if nothing but the TTL could cause a miss. */
  foretold?: number;
  /** What it missed because its prefix changed, and how much more it would otherwise read under each TTL. */
  broken?: MissedTokens & Omit<CacheUse, "cacheable">;
}

interface Sum extends Required<Summable> {
  rows: number;
}

/** What to price a sum as. Whatever is absent stays as logged. */
export interface Pricing {
  caching?: Caching;
  /** As if the executor's prefix had never changed. */
  mended?: boolean;
  /** With the foretold reads in place of the replayed ones. */
  byRule?: boolean;
  rates?: (tariff: Tariff) => Rates | null;
}

export function tokensUnder(use: CacheUse & { tokens: Tokens }, caching: Caching | undefined): Tokens {
  if (!caching) return use.tokens;
  const cached = caching === "off" ? 0 : use.cacheable;
  const read = { off: 0, "5m": use.read5m, "1h": use.read1h }[caching];
  return {
    ...use.tokens,
    input: promptOf(use.tokens) - cached,
    cache_read: read,
    write_5m: caching === "5m" ? cached - read : 0,
    write_1h: caching === "1h" ? cached - read : 0,
  };
}

function replayedTokens(sum: Sum, { caching, mended, byRule }: Pricing): Tokens {
  if (sum.tariff.role !== "advisor" && !sum.tariff.isExecutorPass) return sum.tokens;
  const reads = (field: "read5m" | "read1h") => (byRule ? sum.foretold : sum[field] + (mended ? sum.broken[field] : 0));
  return tokensUnder({ ...sum, read5m: reads("read5m"), read1h: reads("read1h") }, caching);
}

const BROKEN_FIELDS = ["input", "write_5m", "write_1h", "read5m", "read1h"] as const;

export const ratesUnder = (tariff: Tariff, { rates }: Pricing) => tariff.rates && (rates?.(tariff) ?? tariff.rates);

/** Tokens summed by tariff, which can then be priced under any caching setting and on any model. */
export class Sums {
  private readonly byTariff = new Map<Tariff, Sum>();

  static of(parts: Iterable<Sums | undefined>): Sums {
    const whole = new Sums();
    for (const part of parts) for (const sum of part?.list() ?? []) whole.add(sum, sum.rows);
    return whole;
  }

  static ofRows(rows: Iterable<Summable>): Sums {
    const sums = new Sums();
    for (const row of rows) sums.add(row);
    return sums;
  }

  add(row: Summable, rows = 1) {
    let sum = this.byTariff.get(row.tariff);
    if (!sum) {
      const broken = { input: 0, write_5m: 0, write_1h: 0, read5m: 0, read1h: 0 };
      sum = {
        tariff: row.tariff,
        rows: 0,
        tokens: noTokens(),
        cacheable: 0,
        read5m: 0,
        read1h: 0,
        foretold: 0,
        broken,
      };
      this.byTariff.set(row.tariff, sum);
    }
    sum.rows += rows;
    addTokens(sum.tokens, row.tokens);
    sum.cacheable += row.cacheable;
    sum.read5m += row.read5m;
    sum.read1h += row.read1h;
    sum.foretold += row.foretold ?? 0;
    if (row.broken) for (const field of BROKEN_FIELDS) sum.broken[field] += row.broken[field];
  }

  list(): Sum[] {
    return [...this.byTariff.values()];
  }

  where(matches: (kind: RowKind, tariff: Tariff) => unknown): Sums {
    const some = new Sums();
    for (const sum of this.byTariff.values()) if (matches(sum.tariff.kind, sum.tariff)) some.add(sum, sum.rows);
    return some;
  }

  priced(): Sums {
    return this.where((_, tariff) => tariff.rates);
  }

  get rows(): number {
    return sumOf(this.byTariff.values(), (sum) => sum.rows);
  }

  tokens(caching?: Caching): Tokens {
    return this.list().reduce((total, sum) => addTokens(total, replayedTokens(sum, { caching })), noTokens());
  }

  /** What is unpriced adds nothing, and a model with no price leaves a cost as logged. */
  cost(pricing: Pricing = {}): Money {
    const cost = this.price(pricing, (sum) => replayedTokens(sum, pricing));
    if (!pricing.mended || pricing.caching) return cost;
    const waste = sumMoney(this.byTariff.values(), ({ tariff, broken }) => {
      const rates = ratesUnder(tariff, pricing);
      return rates && wasteOf(broken, rates);
    });
    return cost - waste;
  }

  outputCost(pricing: Pricing = {}): Money {
    return this.price(pricing, ({ tokens }) => ({ ...noTokens(), output: tokens.output }));
  }

  /** The cost of all but the prompts. */
  costWithoutPrompts(pricing: Pricing): Money {
    return this.price(pricing, ({ tokens: { output, searches } }) => ({ ...noTokens(), output, searches }));
  }

  private price(pricing: Pricing, tokensOf: (sum: Sum) => Tokens): Money {
    return sumMoney(this.byTariff.values(), (sum) => {
      const rates = ratesUnder(sum.tariff, pricing);
      return rates && costOf(tokensOf(sum), rates);
    });
  }
}

/** The sums at an index of a sparse list, made on first use. */
export function sumsAt(list: Sums[], index: number): Sums {
  list[index] ??= new Sums();
  return list[index];
}
