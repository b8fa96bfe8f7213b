import { groupBy, ratio } from "@/lib/collections";
import { count, counted, dollarRange, dollars, sentences, withoutSign } from "@/lib/format";
import { shareOf, usd } from "@/lib/usage/pricing/money";
import type { RowKind } from "@/lib/usage/row";
import { type Basis, callFields, NO_QUALITY, toolFields, verdictOnCalls } from "./basis";
import { allCalls, type CallGroup, pricedCalls } from "./call-group";
import { Histogram } from "./histogram";
import { reachNote } from "./notes";
import { PUBLISHED } from "./published";
import { ratesUnder } from "./sums";

export const CAP_CURVE = { from: PUBLISHED.smallestCap, to: 8192, step: 256 };
const HISTOGRAM_BARS = 32;

/** Anthropic's means at 1024 and 2048: linear between them, and in proportion above. */
export function meanOutputUnder(cap: number): number {
  const { 1024: atSmall, 2048: atLarge } = PUBLISHED.meanOutputAtCap;
  return Math.round(cap >= 2048 ? (atLarge * cap) / 2048 : atSmall + ((atLarge - atSmall) * (cap - 1024)) / 1024);
}

/** A truncated call whose cap is not logged ran into a cap of its own length. */
export const loggedCap = (kind: RowKind, output: number) =>
  kind.cap ?? (kind.outcome === "truncated" ? output : undefined);

export const outputsOf = (groups: CallGroup[], matches: (kind: RowKind) => boolean = () => true) =>
  Histogram.of(groups.flatMap(({ outputs }) => [...outputs].flatMap(([{ kind }, own]) => (matches(kind) ? own : []))));

/** The advisor writes to fit its cap, so the honest answer is a range. */
export function outputUnder(output: number, logged: number | undefined, cap: number): [low: number, high: number] {
  if (logged && logged <= cap) return [output, Math.round((output * cap) / logged)];
  return [Math.min(output, meanOutputUnder(cap)), Math.min(output, cap)];
}

/** What a cap would save. A negative saving is a cost. */
export function capSaving(basis: Basis, cap: number) {
  const saving = { least: 0n, most: 0n, over: 0, cutOff: 0, ofUnknownLength: 0 };
  const pricing = basis.callPricing();
  for (const [tariff, outputs] of basis.calls.flatMap((group) => [...group.outputs])) {
    let [least, most] = [0, 0];
    outputs.counts.forEach((times, output) => {
      const logged = loggedCap(tariff.kind, output);
      const range = outputUnder(output, logged, cap);
      least += times * (output - range[1]);
      most += times * (output - range[0]);
      if (output > cap) saving.over += times;
      else if (tariff.kind.outcome === "truncated")
        saving[(logged ?? 0) >= cap ? "cutOff" : "ofUnknownLength"] += times;
    });
    const rate = ratesUnder(tariff, pricing)?.output ?? 0n;
    saving.least += BigInt(least) * rate;
    saving.most += BigInt(most) * rate;
  }
  return saving;
}

export function simulateCap(basis: Basis, maxTokens: number) {
  const groups = basis.calls;
  const priced = pricedCalls(groups);
  const logged = basis.callCost();
  const pointAt = (cap: number) => {
    const { least, most, over, cutOff, ofUnknownLength } = capSaving(basis, cap);
    const fixed = capSaving(basis.withoutSettings(), cap);
    return {
      max_tokens: cap,
      verdict: verdictOnCalls(basis, (today) => verdictOn(today, cap)),
      calls_over_cap: over,
      calls_cut_off: cutOff,
      /** Cut off at a lower cap, so that nothing shows whether this one would be enough. */
      calls_of_unknown_length: ofUnknownLength,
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
    ...callFields(basis),
    input_share: shareOf(logged - priced.outputCost(basis.callPricing()), logged),
    curve: [...new Set([...steps, maxTokens])].sort((a, b) => a - b).map(pointAt),
    histogram: histogramOf(outputsOf(groups)),
    caps_in_use: capsInUse(groups),
    ...toolFields(basis),
    assumptions: [
      "The advisor writes to fit its cap, so the range is an estimate and not a bound. The larger saving assumes the mean length that Anthropic measured under such a cap.",
      "Shorter advice also shortens the executor's later prompts. That is left out.",
      NO_QUALITY,
    ],
  };
}

function verdictOn(basis: Basis, cap: number): string {
  const { least, most, over, cutOff, ofUnknownLength } = capSaving(basis, cap);
  const calls = counted(pricedCalls(basis.calls).rows, "call");
  if (basis.calls.every((group) => group.settings.max_tokens === cap))
    return `The cap is ${count(cap)} today, and it cut off ${cutOff === 0 ? "none" : count(cutOff)} of ${calls}.`;
  const [low, high] = [withoutSign(usd(least)), withoutSign(usd(most))];
  let effect = `would have saved ${least === 0n ? `up to ${dollars(high)}` : dollarRange(low, high)}`;
  if (least === 0n && most === 0n) effect = "would not have changed the cost";
  else if (most <= 0n)
    effect = `would have cost ${most === 0n ? `up to ${dollars(low)}` : dollarRange(high, low)} more`;
  else if (least < 0n) effect = `could have saved up to ${dollars(high)} or cost up to ${dollars(low)} more`;
  let cut = `${count(over + cutOff)} of ${calls} would have had to shorten or be cut off`;
  if (over === 0)
    cut = cutOff ? `${count(cutOff)} of ${calls} would still be cut off` : "no call would have had to shorten";
  const fixed = capSaving(basis.withoutSettings(), cap);
  return sentences(
    `A cap of ${count(cap)} ${effect}${ofUnknownLength === 0 || over + cutOff > 0 ? `, and ${cut}` : ""}.`,
    most > 0n && reachNote([least, fixed.least], [most, fixed.most]),
    ofUnknownLength > 0 &&
      `${counted(ofUnknownLength, "call")} cut off at a lower cap would have had more room, though the logs cannot show whether it is enough.`,
  );
}

/** The last bar takes everything longer. */
function histogramOf(outputs: Histogram) {
  return Array.from({ length: HISTOGRAM_BARS + 1 }, (_, bar) => ({
    from_tokens: bar * CAP_CURVE.step,
    to_tokens: bar === HISTOGRAM_BARS ? null : (bar + 1) * CAP_CURVE.step - 1,
    calls: outputs.count((output) => Math.min(HISTOGRAM_BARS, Math.floor(output / CAP_CURVE.step)) === bar),
  }));
}

/** A cap known only from a truncation's marker would always show 100%, so only requests count here. */
function capsInUse(groups: CallGroup[]) {
  const logged = groups.filter((group) => group.settings.max_tokens !== undefined);
  return [...groupBy(logged, (group) => group.settings.max_tokens ?? null)]
    .sort(([a], [b]) => (a ?? Number.MAX_VALUE) - (b ?? Number.MAX_VALUE))
    .map(([max_tokens, own]) => {
      const judged = allCalls(own).where(({ outcome }) => outcome === "answered" || outcome === "truncated");
      const truncated = judged.where((kind) => kind.outcome === "truncated").rows;
      const metered = judged.where((kind) => !kind.tokenless);
      return {
        max_tokens,
        calls: judged.rows,
        truncated_calls: truncated,
        truncation_rate: ratio(truncated, judged.rows),
        mean_output_tokens: ratio(metered.tokens().output, metered.rows),
      };
    })
    .filter((row) => row.calls > 0);
}
