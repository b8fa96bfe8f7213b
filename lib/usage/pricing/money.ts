/** US dollars in units of 10⁻²⁴: fine enough that a rate, times every modifier and a discount, stays whole. */
export type Money = bigint;

const DECIMALS = 24;
const DOLLAR = 10n ** BigInt(DECIMALS);
export const NANODOLLAR: Money = DOLLAR / 1_000_000_000n;

export function parseUsd(text: string): Money {
  const [, sign, whole, fraction = "", exponent = "0"] =
    /^(-?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,2}))?$/i.exec(text) ?? [];
  if (!whole && !fraction) throw new RangeError("Not a decimal number");
  const shift = BigInt(DECIMALS + Number(exponent) - fraction.length);
  const digits = BigInt(`${sign}${whole}${fraction}`);
  return shift >= 0n ? digits * 10n ** shift : digits / 10n ** -shift;
}

/** The exact amount as a decimal string. */
export function usd(amount: Money): string {
  const digits = (amount < 0n ? -amount : amount).toString().padStart(DECIMALS + 1, "0");
  const fraction = digits.slice(-DECIMALS).replace(/0+$/, "");
  return `${amount < 0n ? "-" : ""}${digits.slice(0, -DECIMALS)}${fraction && `.${fraction}`}`;
}

export const usdOrNull = (amount: Money | null) => (amount === null ? null : usd(amount));

/** Multiplies by a decimal factor such as "1.25". */
export const times = (amount: Money, factor: string): Money => (amount * parseUsd(factor)) / DOLLAR;

/** A quotient, cut to whole nano-dollars because it need not end. */
export function divide(amount: Money, divisor: number | bigint): Money {
  return (amount / BigInt(divisor) / NANODOLLAR) * NANODOLLAR;
}

export const average = (amount: Money, count: number): Money | null => (count === 0 ? null : divide(amount, count));

export function shareOf(part: Money, whole: Money): number | null {
  return whole === 0n ? null : Number((part * 1_000_000_000n) / whole) / 1e9;
}

export function sumMoney<Item>(items: Iterable<Item>, amountOf: (item: Item) => Money | null): Money {
  let total = 0n;
  for (const item of items) total += amountOf(item) ?? 0n;
  return total;
}

const CENT = DOLLAR / 100n;

/** What an amount has beyond the cent below it, also where it is a credit. */
const beyondCent = (amount: Money) => ((amount % CENT) + CENT) % CENT;

export const toCents = (amount: Money): Money => amount + CENT / 2n - beyondCent(amount + CENT / 2n);

/** Rounds each amount down or up to a cent, so that they add up to `total`. Those nearest the next cent go up. */
export function apportionCents(amounts: Money[], total: Money): Money[] {
  const rounded = amounts.map((amount) => amount - beyondCent(amount));
  const spare = Number((total - sumMoney(rounded, (amount) => amount)) / CENT);
  const nearestFirst = [...amounts.entries()].sort(([, a], [, b]) => Number(beyondCent(b) - beyondCent(a)));
  const raised = new Set(nearestFirst.slice(0, spare).map(([index]) => index));
  return rounded.map((amount, index) => (raised.has(index) ? amount + CENT : amount));
}

/** A whole number of cents, with both decimals. */
export const usdInCents = (amount: Money): string =>
  amount < 0n ? `-${usdInCents(-amount)}` : `${amount / DOLLAR}.${String((amount % DOLLAR) / CENT).padStart(2, "0")}`;
