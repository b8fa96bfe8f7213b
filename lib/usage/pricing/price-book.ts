import { ascending, getOrCreate } from "@/lib/collections";
import type { RateKey, RowKind } from "@/lib/usage/row";
import {
  MISSED_PARTS_PER_TOKEN,
  type MissedTokens,
  TOKEN_FIELDS,
  type TokenField,
  type Tokens,
} from "@/lib/usage/tokens";
import { ASSUMED } from "./assumptions";
import {
  DECLINED_BILLING,
  FACTORS,
  FAST_MODE_FLAT_FROM,
  LISTED_BY_ID,
  LISTED_MODELS,
  type ListedModel,
  type Price,
  REGIONAL_FROM_VERSION,
  USD_PER_SEARCH,
} from "./list-prices";
import { fastIdOf, normalizeModelId } from "./model-id";
import { divide, type Money, NANODOLLAR, parseUsd, times, usd } from "./money";

/** A model that a user added, or their own rates for a listed one. */
export interface OwnPrice extends Price {
  model: string;
  minCachedPrompt?: number;
}

export interface Discount {
  from?: string;
  percent: string;
}

/** The cost of one token of each field, and the modifiers that went into it. */
export type Rates = Record<TokenField, Money> & { nanodollar: Money; modifiers: Modifier[] };

export interface Modifier {
  name: string;
  promptFactor: string;
  outputFactor: string;
}

export function costOf(tokens: Tokens, rates: Rates): Money {
  let cost = 0n;
  for (const field of TOKEN_FIELDS) if (tokens[field] !== 0) cost += BigInt(tokens[field]) * rates[field];
  return tokens.nanodollars ? cost + BigInt(tokens.nanodollars) * rates.nanodollar : cost;
}

/** Both are null where the line is unpriced, or has no tokens. */
export function priceRow(row: { kind: RowKind; tokens: Tokens; time: number | null }, book: PriceBook) {
  const rates = row.kind.tokenless ? null : book.ratesOf(row.kind, row.time);
  return { rates, cost: rates && costOf(row.tokens, rates) };
}

/** What the missed tokens of a cache miss cost beyond a read. */
export function wasteOf(missed: MissedTokens, rates: Rates): Money {
  const beyondRead = (field: keyof MissedTokens) => BigInt(missed[field]) * (rates[field] - rates.cache_read);
  return divide(beyondRead("input") + beyondRead("write_5m") + beyondRead("write_1h"), MISSED_PARTS_PER_TOKEN);
}

const startOf = (day: string | undefined) => (day ? Date.parse(day) : 0);
const inForce = <Dated extends { from?: string }>(oldestFirst: Dated[], time: number) =>
  oldestFirst.findLast((dated) => startOf(dated.from) <= time);
const oldestFirst = <Dated extends { from?: string }>(dated: Dated[]) =>
  dated.toSorted((a, b) => ascending(a.from ?? "", b.from ?? ""));
const uniform = (name: string, factor: string): Modifier => ({ name, promptFactor: factor, outputFactor: factor });

/** The list prices with a user's own on top: the one place that turns a line's facts into rates. */
export class PriceBook {
  readonly ownPrices: OwnPrice[];
  readonly discounts: Discount[];
  /** Every moment at which some rate changes, ascending. Between two of them a class has one set of rates. */
  readonly changes: number[];
  private listed: PriceBook | undefined;
  private readonly names = new Map<string, string>();
  private readonly ratesByKey = new WeakMap<RateKey, Map<number, Rates | null>>();

  constructor(ownPrices: OwnPrice[] = [], discounts: Discount[] = []) {
    this.ownPrices = oldestFirst(ownPrices);
    this.discounts = oldestFirst(discounts);
    const days = [
      FAST_MODE_FLAT_FROM,
      ...LISTED_MODELS.flatMap((listed) => [listed.longPrompt?.before, ...listed.prices.map((price) => price.from)]),
      ...[...DECLINED_BILLING, ...ownPrices, ...discounts].map((dated) => dated.from),
    ];
    this.changes = [...new Set(days.map(startOf))].sort(ascending);
  }

  /** Without the discount and the overrides. A model that only the user has priced keeps their rates. */
  atListPrices(): PriceBook {
    this.listed ??= new PriceBook(this.ownPrices.filter((price) => !LISTED_BY_ID.has(normalizeModelId(price.model))));
    return this.listed;
  }

  /** The id of a known model, and any other as logged. */
  canonical(logged: string | null | undefined): string | null {
    if (!logged) return null;
    return getOrCreate(this.names, logged, () => {
      const id = normalizeModelId(logged);
      return LISTED_BY_ID.has(id) || this.ownPrices.some((price) => normalizeModelId(price.model) === id) ? id : logged;
    });
  }

  minCachedPrompt(logged: string | null): number {
    const id = this.canonical(logged) ?? "";
    const own = this.ownPrices.findLast((price) => price.model === id && price.minCachedPrompt);
    return own?.minCachedPrompt ?? LISTED_BY_ID.get(id)?.minCachedPrompt ?? ASSUMED.minCachedPrompt;
  }

  /** The start of the stretch of unchanged rates around a time. What is undated takes today's. */
  periodOf(time: number | null): number {
    const moment = time ?? Date.now();
    return this.changes.findLast((change) => change <= moment) ?? 0;
  }

  priceOf(logged: string | null, time: number | null): Price | undefined {
    const id = this.canonical(logged) ?? "";
    const period = this.periodOf(time);
    return inForce<Price>(this.ownPricesOf(id), period) ?? inForce(LISTED_BY_ID.get(id)?.prices ?? [], period);
  }

  /** Null for a model with no price: unknown, never free. */
  ratesOf(rateKey: RateKey, time: number | null): Rates | null {
    let byPeriod = this.ratesByKey.get(rateKey);
    if (!byPeriod) {
      byPeriod = new Map();
      this.ratesByKey.set(rateKey, byPeriod);
    }
    const period = this.periodOf(time);
    return getOrCreate(byPeriod, period, () => this.computeRates(rateKey, period));
  }

  private ownPricesOf(id: string) {
    return this.ownPrices.filter((price) => price.model === id);
  }

  private computeRates(rateKey: RateKey, time: number): Rates | null {
    const id = this.canonical(rateKey.model) ?? "";
    const listed = LISTED_BY_ID.get(id);
    const isFast = rateKey.fast && reaches(rateKey, "fast");
    const fastPrice = isFast ? inForce(this.ownPricesOf(fastIdOf(id)), time) : undefined;
    // Only the list says what fast mode adds, so a user's standard price for any other model does not cover it.
    const price = fastPrice ?? (isFast && !listed ? undefined : this.priceOf(id, time));
    if (!price) return null;
    const modifiers = modifiersOf(rateKey, listed, time).filter(({ name }) => !fastPrice || name !== FAST_MODE);
    const percent = inForce(this.discounts, time)?.percent ?? "0";
    const discountFactor = usd(parseUsd("1") - parseUsd(percent) / 100n);
    if (discountFactor !== "1") modifiers.push(uniform(`${percent}% discount`, discountFactor));

    const perToken = (perMillion: string, side: "promptFactor" | "outputFactor") =>
      modifiers.reduce((rate, modifier) => times(rate, modifier[side]), parseUsd(perMillion) / 1_000_000n);
    const input = perToken(price.input, "promptFactor");
    return {
      input,
      cache_read: perToken(price.cacheRead, "promptFactor"),
      write_5m: price.write5m ? perToken(price.write5m, "promptFactor") : times(input, FACTORS.write5m),
      write_1h: times(input, FACTORS.write1h),
      output: perToken(price.output, "outputFactor"),
      searches: times(parseUsd(USD_PER_SEARCH), discountFactor),
      nanodollar: times(NANODOLLAR, discountFactor),
      modifiers,
    };
  }
}

const FAST_MODE = "Fast mode";
const reaches = ({ role }: RateKey, modifier: keyof typeof ASSUMED.reachesAdvisor) =>
  role !== "advisor" || ASSUMED.reachesAdvisor[modifier];

function modifiersOf(rateKey: RateKey, listed: ListedModel | undefined, time: number): Modifier[] {
  const modifiers: Modifier[] = [];
  if (rateKey.declined && inForce(DECLINED_BILLING, time)?.billedCategories.includes(rateKey.declined) === false) {
    modifiers.push(uniform("Declined before any output", "0"));
  }
  if (rateKey.batch && reaches(rateKey, "batch")) modifiers.push(uniform("Batch", FACTORS.batch));
  if (rateKey.usOnly && reaches(rateKey, "usOnly")) modifiers.push(uniform("US-only inference", FACTORS.usOnly));
  const fastFactor = rateKey.fast && reaches(rateKey, "fast") && listed?.fastFactor;
  if (fastFactor) modifiers.push(uniform(FAST_MODE, fastFactor));
  // A model that the list lacks is taken to be newer than those in it.
  if (rateKey.region && (!listed || listed.version >= REGIONAL_FROM_VERSION)) {
    modifiers.push(
      uniform(rateKey.region === "government" ? "GovCloud" : "Regional endpoint", FACTORS[rateKey.region]),
    );
  }
  const long = listed?.longPrompt;
  const isLong = long && (rateKey.promptOver ?? 0) >= long.over && (!long.before || time < startOf(long.before));
  if (isLong && reaches(rateKey, "promptSize") && !(fastFactor && time >= startOf(FAST_MODE_FLAT_FROM))) {
    const { over, promptFactor, outputFactor } = long;
    modifiers.push({ name: `Prompt over ${over / 1000}k tokens`, promptFactor, outputFactor });
  }
  return modifiers;
}
