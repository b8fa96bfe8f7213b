import { NO_QUALITY, reachNote, wouldHave } from "@/lib/analysis/plans";
import type { Group, Range, Scenario } from "@/lib/analysis/replay";
import { callsAgainst, callsIn, costUnder, outputsOf, PUBLISHED, savingOf, sumsOf } from "@/lib/analysis/replay";
import { groupBy, ratio } from "@/lib/collections";
import { count, counted, sentences } from "@/lib/format";
import { wholeNumber } from "@/lib/options";
import { shareOf, usd } from "@/lib/usage/pricing/money";
import { callFields, NO_CALLS, toolFields } from "./call-fields";
import { loadStart, replayOptions, withoutSettings } from "./replay";
import { defineReport } from "./report";

const CAP_STEP = 256;
const HISTOGRAM_BARS = 32;

export const capOption = wholeNumber(
  PUBLISHED.smallestCap,
  1_000_000,
  `The API refuses a cap under ${PUBLISHED.smallestCap}.`,
);

/** A cap known only from a truncation's marker would always show 100%, so only requests count here. */
const capsInUse = (calls: Group[]) =>
  [
    ...groupBy(
      calls.filter(({ ran }) => ran.max_tokens !== undefined),
      ({ ran }) => ran.max_tokens ?? null,
    ),
  ]
    .sort(([a], [b]) => (a ?? Number.MAX_VALUE) - (b ?? Number.MAX_VALUE))
    .map(([max_tokens, own]) => {
      const judged = sumsOf(own).where(({ outcome }) => outcome === "answered" || outcome === "truncated");
      const [truncated, metered] = [
        judged.where((kind) => kind.outcome === "truncated").rows,
        judged.where((kind) => !kind.tokenless),
      ];
      return {
        max_tokens,
        calls: judged.rows,
        truncated_calls: truncated,
        truncation_rate: ratio(truncated, judged.rows),
        mean_output_tokens: ratio(metered.tokens().output, metered.rows),
      };
    })
    .filter((row) => row.calls > 0);

export function capView(calls: Group[], base: Scenario, maxTokens: number) {
  const [priced, [logged, loggedHigh]] = [sumsOf(calls).priced(), costUnder(calls, base)];
  function pointAt(max_tokens: number) {
    const [saving, outside] = [calls, withoutSettings(calls)].map((some) => savingOf(some, { max_tokens }, base)) as [
      Range,
      Range,
    ];
    const { over, cutOff, ofUnknownLength } = callsAgainst(priced, max_tokens);
    const ofAll = `of ${counted(priced.rows, "call")}`;
    const cut = over
      ? `${count(over + cutOff)} ${ofAll} would have had to shorten or be cut off`
      : cutOff
        ? `${count(cutOff)} ${ofAll} would still be cut off`
        : ofUnknownLength
          ? `${counted(ofUnknownLength, "call")} cut off at a lower cap would have had more room`
          : "no call would have had to shorten";
    const verdict = calls.every(({ ran }) => ran.max_tokens === max_tokens)
      ? `The cap is ${count(max_tokens)} already, and it cut off ${cutOff === 0 ? "none" : count(cutOff)} ${ofAll}.`
      : sentences(`A cap of ${count(max_tokens)} ${wouldHave(saving)}, and ${cut}.`, reachNote(saving, outside));
    return {
      ...{ max_tokens, verdict: priced.rows === 0 ? NO_CALLS : verdict, calls_over_cap: over, calls_cut_off: cutOff },
      /** Cut off at a lower cap, so that nothing shows whether this one would be enough. */
      calls_of_unknown_length: ofUnknownLength,
      ...{ cost_low_usd: usd(logged - saving[1]), cost_high_usd: usd(loggedHigh - saving[0]) },
      ...{ saving_low_usd: usd(saving[0]), saving_high_usd: usd(saving[1]) },
      ...{ saving_without_setting_low_usd: usd(outside[0]), saving_without_setting_high_usd: usd(outside[1]) },
    };
  }
  // The curve reaches twice the longest cap in use, which is what a plan may ask for.
  const longest = Math.max(0, ...priced.list().map(({ rateClass }) => rateClass.kind.cap ?? 0));
  const step =
    CAP_STEP * 2 ** Math.max(0, Math.ceil(Math.log2(Math.max(2 * longest, maxTokens) / (HISTOGRAM_BARS * CAP_STEP))));
  const bars = Array.from({ length: HISTOGRAM_BARS + 1 }, (_, bar) => bar);
  const caps = [...new Set([...bars.map((bar) => Math.max(PUBLISHED.smallestCap, bar * step)), maxTokens])].sort(
    (a, b) => a - b,
  );
  const outputs = outputsOf(priced);
  return {
    ...pointAt(maxTokens),
    ...callFields(calls, base),
    input_share: shareOf(costUnder(calls, { ...base, advice_share: [0, 0] })[0], logged),
    curve: caps.map(pointAt),
    /** The last bar takes everything longer. */
    histogram: bars.map((bar) => ({
      from_tokens: bar * step,
      to_tokens: bar === HISTOGRAM_BARS ? null : (bar + 1) * step - 1,
      calls: outputs.count((output) => Math.min(HISTOGRAM_BARS, Math.floor(output / step)) === bar),
    })),
    caps_in_use: capsInUse(calls),
    ...toolFields(calls, base),
    assumptions: [
      "The advisor writes to fit its cap, so the range is an estimate and not a bound. The larger saving assumes the mean length that Anthropic measured under such a cap.",
      "Shorter advice also shortens the executor's later prompts. That is left out.",
    ],
  };
}

export const cap = defineReport({
  summary: "What the advisor would have cost under a max_tokens cap, as a range.",
  options: replayOptions.safeExtend({
    max_tokens: capOption.default(PUBLISHED.suggestedCap).describe("The cap to try."),
  }),
  tables: ["curve", "histogram", "caps_in_use"],
  thread: () => "replay",
  async run(ledger, { max_tokens, ...options }) {
    const { groups, base, fields } = await loadStart(ledger, options);
    const view = capView(callsIn(groups), base, max_tokens);
    return { ...fields, ...view, assumptions: [...view.assumptions, NO_QUALITY] };
  },
});
