import { MIN_CALLS } from "@/lib/analysis/recommend/rule";
import { SETTINGS } from "@/lib/analysis/recommend/workloads";
import { type Caching, tokensUnder } from "@/lib/analysis/simulate/cache-replay";
import { loggedCap, outputUnder } from "@/lib/analysis/simulate/cap";
import { type Call, isPriced, type PricedCall } from "@/lib/analysis/simulate/conversation";
import { repricer } from "@/lib/analysis/simulate/models";
import { DAY_MS } from "@/lib/calendar";
import { countOf } from "@/lib/collections";
import type { Money } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";

const WATCHED = ["advisor", "caching", "max_tokens"] as const;
const WINDOW_MS = 28 * DAY_MS;
/** Each side of a change must be this pure, or the two values are arms of an experiment and no change at all. */
const PURITY = 0.9;

export interface Switch {
  setting: (typeof WATCHED)[number];
  from: string | number | null;
  to: string | number | null;
  at: number;
}

/** Settings that changed together, and the calls on each side, up to the next change or four weeks away. */
export interface SettingChange {
  at: number;
  switches: Switch[];
  before: PricedCall[];
  after: PricedCall[];
}

function switchesOf(history: Call[], setting: Switch["setting"]): Switch[] {
  const known = history.flatMap((call) => {
    const value = SETTINGS[setting](call);
    return value === undefined ? [] : { value, at: call.at as number };
  });
  // A value takes over where it first holds for MIN_CALLS calls in a row.
  const reigns: { value: Switch["to"]; start: number }[] = [];
  let start = 0;
  known.forEach(({ value }, index) => {
    if (value !== known[start]?.value) start = index;
    if (index - start + 1 === MIN_CALLS && value !== reigns.at(-1)?.value)
      reigns.push({ value, start: reigns.length ? start : 0 });
  });
  const isPure = reigns.map(({ value, start: first }, index) => {
    const during = known.slice(first, reigns[index + 1]?.start);
    return countOf(during, (call) => call.value === value) >= PURITY * during.length;
  });
  return reigns.flatMap((reign, index) => {
    const earlier = reigns[index - 1];
    return earlier && isPure[index - 1] && isPure[index]
      ? { setting, from: earlier.value, to: reign.value, at: known[reign.start]?.at as number }
      : [];
  });
}

/** Where one team's history, oldest first, shows that its advisor, caching or cap changed. */
export function findChanges(history: Call[]): SettingChange[] {
  const together: [Switch, ...Switch[]][] = [];
  for (const one of WATCHED.flatMap((setting) => switchesOf(history, setting)).sort((a, b) => a.at - b.at)) {
    const latest = together.at(-1);
    const joins =
      latest && one.at - latest[0].at < DAY_MS / 24 && !latest.some(({ setting }) => setting === one.setting);
    if (joins) latest.push(one);
    else together.push([one]);
  }
  const priced = history.filter(isPriced);
  const between = (start: number, end: number) =>
    priced.filter(({ at }) => (at as number) >= start && (at as number) < end);
  return together
    .map((switches, index) => {
      const { at } = switches[0];
      const hasValue = (side: "from" | "to") => (call: Call) =>
        switches.every((one) => [undefined, one[side]].includes(SETTINGS[one.setting](call)));
      return {
        at,
        switches,
        before: between(Math.max(at - WINDOW_MS, together[index - 1]?.[0].at ?? 0), at).filter(hasValue("from")),
        after: between(at, Math.min(at + WINDOW_MS, together[index + 1]?.[0].at ?? Infinity)).filter(hasValue("to")),
      };
    })
    .filter(({ before, after }) => before.length > 0 && after.length > 0);
}

/** What the simulators say the calls before a change would have cost after it. A removed cap has no upper end. */
export function predictCost({ before, switches }: SettingChange, book: PriceBook): { low: Money; high: Money | null } {
  const next = Object.fromEntries(switches.map(({ setting, to }) => [setting, to])) as {
    advisor?: string;
    caching?: Caching;
    max_tokens?: number | null;
  };
  const reprice = repricer(book);
  const costs: [Money, Money] = [0n, 0n];
  for (const call of before) {
    const model = next.advisor ?? (call.model as string);
    const tokens = next.caching
      ? tokensUnder({ ...call, minCachedPrompt: book.minCachedPrompt(model) }, next.caching)
      : call.tokens;
    const outputs = next.max_tokens
      ? outputUnder(tokens.output, loggedCap(call), next.max_tokens)
      : [tokens.output, tokens.output];
    for (const end of [0, 1] as const)
      costs[end] += reprice(call, model, { ...tokens, output: outputs[end] as number }) ?? call.cost;
  }
  return { low: costs[0], high: next.max_tokens === null ? null : costs[1] };
}
