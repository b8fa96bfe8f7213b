import type { RowKind } from "@/lib/usage/row";
import { Histogram } from "../histogram";
import type { Lever } from "../lever";
import { PUBLISHED } from "../published";
import type { Sums } from "../sums";

interface Settings {
  max_tokens?: number;
  /** The least and the most that is left of the advice's length, as when a prompt asks for brevity. */
  advice_share?: readonly [number, number];
}

/** Anthropic's means at 1024 and 2048: linear between them, and in proportion above. */
export function meanOutputUnder(cap: number): number {
  const { 1024: atSmall, 2048: atLarge } = PUBLISHED.meanOutputAtCap;
  return Math.round(cap >= 2048 ? (atLarge * cap) / 2048 : atSmall + ((atLarge - atSmall) * (cap - 1024)) / 1024);
}

/** A truncated call whose cap is not logged ran into a cap of its own length. */
const loggedCap = (kind: RowKind, output: number) => kind.cap ?? (kind.outcome === "truncated" ? output : undefined);

/** The advisor writes to fit its cap, so the honest answer is a range. */
function outputUnder(output: number, logged: number | undefined, cap: number | undefined): [low: number, high: number] {
  if (!cap) return [output, output];
  if (logged && logged <= cap) return [output, Math.round((output * cap) / logged)];
  return [Math.min(output, meanOutputUnder(cap)), Math.min(output, cap)];
}

export const adviceLength: Lever<Settings> = {
  apply: (parts, { isCalls }, { max_tokens, advice_share }) =>
    !isCalls || !(max_tokens || advice_share)
      ? parts
      : parts.map((part) => {
          let [low, high] = [0, 0];
          for (const { counts } of part.sum.outputs) {
            for (const [output, times] of counts) {
              const range = outputUnder(output, loggedCap(part.sum.rateClass.kind, output), max_tokens);
              low += times * range[0];
              high += times * range[1];
            }
          }
          const [least, most] = advice_share ?? [1, 1];
          return {
            ...part,
            tokens: { ...part.tokens, output: Math.round(low * least) },
            longestOutput: Math.round(high * most),
          };
        }),
};

export const outputsOf = (calls: Sums) =>
  Histogram.of(calls.list().flatMap((sum) => (sum.rateClass.kind.tokenless ? [] : sum.outputs)));

/** The priced calls that a cap would shorten, those that it cut off already, and those cut off at a lower one. */
export function callsAgainst(calls: Sums, cap: number) {
  const found = { over: 0, cutOff: 0, ofUnknownLength: 0 };
  for (const { rateClass, outputs } of calls.priced().list()) {
    for (const { counts } of outputs) {
      for (const [output, times] of counts) {
        if (output > cap) found.over += times;
        else if (rateClass.kind.outcome === "truncated")
          found[(loggedCap(rateClass.kind, output) ?? 0) >= cap ? "cutOff" : "ofUnknownLength"] += times;
      }
    }
  }
  return found;
}
