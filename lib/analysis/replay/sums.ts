import { sumOf } from "@/lib/collections";
import { type Money, sumMoney } from "@/lib/usage/pricing/money";
import { costOf } from "@/lib/usage/pricing/price-book";
import type { RowKind } from "@/lib/usage/row";
import { addTokens, type MissedTokens, noTokens, promptOf, type Tokens } from "@/lib/usage/tokens";
import { Histogram } from "./histogram";
import type { RateClass } from "./rate-class";

export const CACHING_SETTINGS = ["off", "5m", "1h"] as const;
export type Caching = (typeof CACHING_SETTINGS)[number];

/** What a prompt would do with caching on: how much of it goes through the cache, and how much of that is read. */
export interface CacheUse {
  cacheable: number;
  read5m: number;
  read1h: number;
}

export interface Summable extends CacheUse {
  rateClass: RateClass;
  tokens: Tokens;
  /** What an executor pass would read if nothing but the TTL could cause a miss. */
  predicted?: number;
  /** The tokens missed because the prompt's prefix changed, and the reads that this takes away under each TTL. */
  broken?: MissedTokens & Omit<CacheUse, "cacheable">;
}

export interface Sum extends Required<Summable> {
  rows: number;
  /** The outputs of its rows, where the sums keep those. */
  outputs: Histogram[];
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

const BROKEN_FIELDS = ["input", "write_5m", "write_1h", "read5m", "read1h"] as const;

/** Tokens summed by rate class, so that they are priced once. */
export class Sums {
  private readonly byRateClass = new Map<RateClass, Sum>();

  constructor(private readonly keepsOutputs = false) {}

  static of(parts: Iterable<Sums | undefined>): Sums {
    const whole = new Sums();
    for (const part of parts) for (const sum of part?.list() ?? []) whole.add(sum);
    return whole;
  }

  static ofRows(rows: Iterable<Summable>): Sums {
    const sums = new Sums();
    for (const row of rows) sums.add(row);
    return sums;
  }

  /** The sum of one rate class, made on first use. */
  at(rateClass: RateClass): Sum {
    let sum = this.byRateClass.get(rateClass);
    if (!sum) {
      const broken = { input: 0, write_5m: 0, write_1h: 0, read5m: 0, read1h: 0 };
      sum = {
        rateClass,
        rows: 0,
        tokens: noTokens(),
        cacheable: 0,
        read5m: 0,
        read1h: 0,
        predicted: 0,
        broken,
        outputs: this.keepsOutputs ? [new Histogram()] : [],
      };
      this.byRateClass.set(rateClass, sum);
    }
    return sum;
  }

  /** For sums of differences, which keep no outputs. */
  subtract(row: Summable) {
    this.add(row, -1);
  }

  add(row: Summable & Partial<Sum>, sign = 1) {
    const sum = this.at(row.rateClass);
    sum.rows += sign * (row.rows ?? 1);
    if (row.outputs) sum.outputs = sum.outputs.concat(row.outputs);
    else sum.outputs[0]?.add(row.tokens.output);
    addTokens(sum.tokens, row.tokens, sign);
    sum.cacheable += sign * row.cacheable;
    sum.read5m += sign * row.read5m;
    sum.read1h += sign * row.read1h;
    sum.predicted += sign * (row.predicted ?? 0);
    if (row.broken) for (const field of BROKEN_FIELDS) sum.broken[field] += sign * row.broken[field];
  }

  list(): Sum[] {
    return [...this.byRateClass.values()];
  }

  where(matches: (kind: RowKind, rateClass: RateClass) => unknown): Sums {
    const some = new Sums();
    for (const sum of this.byRateClass.values()) if (matches(sum.rateClass.kind, sum.rateClass)) some.add(sum);
    return some;
  }

  priced(): Sums {
    return this.where((_, rateClass) => rateClass.rates);
  }

  get rows(): number {
    return sumOf(this.byRateClass.values(), (sum) => sum.rows);
  }

  tokens(): Tokens {
    return this.list().reduce((total, sum) => addTokens(total, sum.tokens), noTokens());
  }

  /** As logged, or with other tokens for each sum. What is unpriced adds nothing. */
  cost(tokensOf = (sum: Sum) => sum.tokens): Money {
    return sumMoney(
      this.byRateClass.values(),
      (sum) => sum.rateClass.rates && costOf(tokensOf(sum), sum.rateClass.rates),
    );
  }

  promptCost(): Money {
    return this.cost(({ tokens }) => ({ ...tokens, output: 0, searches: 0, nanodollars: 0 }));
  }

  outputCost(): Money {
    return this.cost(({ tokens }) => ({ ...noTokens(), output: tokens.output }));
  }
}

/** The sums at an index of a sparse list, made on first use. */
export function sumsAt(list: Sums[], index: number, keepsOutputs = false): Sums {
  list[index] ??= new Sums(keepsOutputs);
  return list[index];
}
