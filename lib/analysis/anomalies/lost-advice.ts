import { scaled } from "@/lib/analysis/compare/factors";
import { sumOf } from "@/lib/collections";
import { count, counted, percent } from "@/lib/format";
import { type Day, LEAST_DAYS, largestIn, spreadOf } from "./days";
import type { Signal, Verdict } from "./signal";

const LEAST_CALLS = 5;
const LEAST_RISE = 0.1;
const TIMES_USUAL = 2;
const DEVIATIONS = 4.5;

type Share = [lost: number, calls: number];

/** How far a count lies from a rate, in standard deviations, by the binomial's likelihood ratio. */
function deviationOf([lost, calls]: Share, rate: number): number {
  const term = (seen: number, expected: number) => (seen === 0 ? 0 : seen * Math.log(seen / expected));
  const deviance = 2 * (term(lost, calls * rate) + term(calls - lost, calls * (1 - rate)));
  return Math.sign(lost - calls * rate) * Math.sqrt(Math.max(0, deviance));
}

/** `describe` is given the day, how many of its calls the usual rate would have lost, and the figures in words. */
function lostAdvice(
  outcome: "truncated" | "failed",
  shareOf: (day: Day) => Share,
  describe: (day: Day, expected: number, figures: (verb: string) => string) => Omit<Verdict, "level">,
): Signal {
  return {
    name: outcome,
    kind: "truncation",
    page: `/advice?outcome=${outcome}`,
    learn(history) {
      const known = history.map(shareOf).filter(([, calls]) => calls > 0);
      if (known.length < LEAST_DAYS) return undefined;
      const rateIn = (shares: Share[], prior = 0) =>
        (sumOf(shares, ([lost]) => lost) + prior) / (sumOf(shares, ([, calls]) => calls) + 2 * prior);
      // Earlier faults are left out. Half a call is added, since a rate of none would make any loss infinitely odd.
      const overall = rateIn(known, 0.5);
      const ordinary = known.filter((share) => deviationOf(share, overall) < DEVIATIONS);
      const rate = rateIn(ordinary, 0.5);
      // Losses come in bursts, so a workload may stray further than independent calls would.
      const spread = Math.max(1, spreadOf(known.map((share) => deviationOf(share, rate))));
      return (day) => {
        const [lost, calls] = shareOf(day);
        if (calls < LEAST_CALLS) return "cannot_tell";
        const deviation = deviationOf([lost, calls], rate) / spread;
        if (lost / calls < rate + LEAST_RISE / 2) return calls < 4 * LEAST_CALLS ? "cannot_tell" : "usual";
        if (deviation < DEVIATIONS / 2) return "cannot_tell";
        const isAlarming =
          lost >= LEAST_CALLS &&
          lost / calls >= Math.max(TIMES_USUAL * rate, rate + LEAST_RISE) &&
          deviation >= DEVIATIONS;
        const figures = (verb: string) =>
          `had ${count(lost)} of ${counted(calls, "advisor call")} ${verb} (${percent(lost / calls)}), against a usual ${percent(rateIn(ordinary))}.`;
        return { level: isAlarming ? "alarming" : "raised", ...describe(day, calls * rateIn(ordinary), figures) };
      };
    },
  };
}

const failedOn = (day: Day) => sumOf(day.failures.values(), (calls) => calls);

export const LOST_ADVICE = [
  lostAdvice(
    "truncated",
    ({ truncated, answered }) => [truncated, truncated + answered],
    ({ truncated, truncatedCost }, expected, figures) => ({
      excess: truncatedCost ? scaled(truncatedCost, truncated - Math.round(expected), truncated) : null,
      cause: () => figures("cut off at the cap"),
    }),
  ),
  lostAdvice(
    "failed",
    (day) => [failedOn(day), failedOn(day) + day.truncated + day.answered],
    (day, _, figures) => ({
      excess: null,
      cause: () => `${figures("fail")} The commonest error was ${largestIn(day.failures)}.`,
    }),
  ),
];
