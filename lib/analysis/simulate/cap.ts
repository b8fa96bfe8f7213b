import { countOf, getOrCreate, groupBy, ratio, sumOf } from "@/lib/collections";
import { count, counted, dollarRange, dollars, withoutSign } from "@/lib/format";
import { type Money, shareOf, usd } from "@/lib/usage/pricing/money";
import type { Rates } from "@/lib/usage/pricing/price-book";
import type { Call, PricedCall } from "./conversation";
import { PUBLISHED } from "./published";
import { currentSettings } from "./tool-definition";
import { basisOf, loggedCost, NO_CALLS, NO_QUALITY, outputCost, type Traffic, withoutSettings } from "./traffic";

export const CAP_CURVE = { from: PUBLISHED.smallestCap, to: 8192, step: 256 };
const HISTOGRAM_BARS = 32;

/** Anthropic's means at 1024 and 2048: linear between them, and in proportion above. */
export function meanOutputUnder(cap: number): number {
  const { 1024: atSmall, 2048: atLarge } = PUBLISHED.meanOutputAtCap;
  return Math.round(cap >= 2048 ? (atLarge * cap) / 2048 : atSmall + ((atLarge - atSmall) * (cap - 1024)) / 1024);
}

/** A truncated call whose cap is not logged ran into a cap of its own length. */
export const loggedCap = (call: Call) =>
  call.kind.cap ?? (call.kind.outcome === "truncated" ? call.tokens.output : undefined);

/** The advisor writes to fit its cap, so the honest answer is a range. */
export function outputUnder(output: number, logged: number | undefined, cap: number): [low: number, high: number] {
  if (logged && logged <= cap) return [output, Math.round((output * cap) / logged)];
  return [Math.min(output, meanOutputUnder(cap)), Math.min(output, cap)];
}

/** Prepares calls once, and then says what any cap would save on them. A negative saving is a cost. */
export function capSavings(calls: PricedCall[]): (cap: number) => { least: Money; most: Money; over: number } {
  // Calls of the same rates, cap and length behave alike, which bounds the work for each cap.
  const alike = new Map<Rates, Map<number | undefined, Map<number, number>>>();
  for (const call of calls) {
    const byOutput = getOrCreate(
      getOrCreate(alike, call.rates, () => new Map()),
      loggedCap(call),
      () => new Map(),
    );
    byOutput.set(call.tokens.output, (byOutput.get(call.tokens.output) ?? 0) + 1);
  }
  return (cap) => {
    const saving = { least: 0n, most: 0n, over: 0 };
    for (const [rates, byCap] of alike) {
      let [least, most] = [0, 0];
      for (const [logged, byOutput] of byCap) {
        for (const [output, times] of byOutput) {
          const [low, high] = outputUnder(output, logged, cap);
          least += times * (output - high);
          most += times * (output - low);
          if (output > cap) saving.over += times;
        }
      }
      saving.least += BigInt(least) * rates.output;
      saving.most += BigInt(most) * rates.output;
    }
    return saving;
  };
}

export function simulateCap(traffic: Traffic, maxTokens: number) {
  const { priced } = traffic;
  const logged = loggedCost(priced);
  const savingAt = capSavings(priced);
  const fixedSavingAt = capSavings(withoutSettings(priced));
  const pointAt = (cap: number) => {
    const { least, most, over } = savingAt(cap);
    const fixed = fixedSavingAt(cap);
    return {
      max_tokens: cap,
      verdict: verdictOn(cap, least, most, over, priced.length),
      calls_over_cap: over,
      cost_low_usd: usd(logged - most),
      cost_high_usd: usd(logged - least),
      saving_low_usd: usd(least),
      saving_high_usd: usd(most),
      saving_without_setting_low_usd: usd(fixed.least),
      saving_without_setting_high_usd: usd(fixed.most),
    };
  };
  const steps = Array.from(
    { length: (CAP_CURVE.to - CAP_CURVE.from) / CAP_CURVE.step + 1 },
    (_, step) => CAP_CURVE.from + step * CAP_CURVE.step,
  );
  return {
    ...pointAt(maxTokens),
    ...basisOf(traffic),
    input_share: shareOf(logged - outputCost(priced), logged),
    curve: [...new Set([...steps, maxTokens])].sort((a, b) => a - b).map(pointAt),
    histogram: histogramOf(priced),
    caps_in_use: capsInUse(traffic.calls),
    tool: currentSettings(priced),
    assumptions: [
      "The advisor writes to fit its cap, so the range is an estimate and not a bound. Its low end uses Anthropic's measured mean output under a cap.",
      "Shorter advice also shortens the executor's later prompts. That is left out.",
      NO_QUALITY,
    ],
  };
}

function verdictOn(cap: number, least: Money, most: Money, over: number, calls: number): string {
  if (calls === 0) return NO_CALLS;
  const [low, high] = [withoutSign(usd(least)), withoutSign(usd(most))];
  let effect = `would have saved ${least === 0n ? `up to ${dollars(high)}` : dollarRange(low, high)}`;
  if (least === 0n && most === 0n) effect = "would not have changed the cost";
  else if (most <= 0n)
    effect = `would have cost ${most === 0n ? `up to ${dollars(low)}` : dollarRange(high, low)} more`;
  else if (least < 0n) effect = `could have saved up to ${dollars(high)} or cost up to ${dollars(low)} more`;
  const cut =
    over === 0
      ? "no call would have had to shorten"
      : `${count(over)} of ${counted(calls, "call")} would have had to shorten or be cut`;
  return `A cap of ${count(cap)} ${effect}, and ${cut}.`;
}

/** The last bar takes everything longer. */
function histogramOf(calls: PricedCall[]) {
  const bars = groupBy(calls, (call) => Math.min(HISTOGRAM_BARS, Math.floor(call.tokens.output / CAP_CURVE.step)));
  return Array.from({ length: HISTOGRAM_BARS + 1 }, (_, bar) => ({
    from_tokens: bar * CAP_CURVE.step,
    to_tokens: bar === HISTOGRAM_BARS ? null : (bar + 1) * CAP_CURVE.step - 1,
    calls: bars.get(bar)?.length ?? 0,
  }));
}

/** A cap known only from a truncation's marker would always show 100%, so only requests count here. */
function capsInUse(calls: Call[]) {
  const judged = calls.filter(
    (call) => call.labels.options && ["answered", "truncated"].includes(call.kind.outcome ?? ""),
  );
  return [...groupBy(judged, (call) => call.labels.options?.max_tokens ?? null)]
    .sort(([a], [b]) => (a ?? Number.MAX_VALUE) - (b ?? Number.MAX_VALUE))
    .map(([max_tokens, own]) => {
      const truncated = countOf(own, (call) => call.kind.outcome === "truncated");
      const metered = own.filter((call) => !call.kind.tokenless);
      return {
        max_tokens,
        calls: own.length,
        truncated_calls: truncated,
        truncation_rate: ratio(truncated, own.length),
        mean_output_tokens: ratio(
          sumOf(metered, (call) => call.tokens.output),
          metered.length,
        ),
      };
    });
}
