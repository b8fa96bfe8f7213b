import { mainFactor, splitChange } from "@/lib/analysis/compare/factors";
import { causeName } from "@/lib/analysis/compare/wording";
import { weekdayOf } from "@/lib/calendar";
import { ascending, groupBy, quantile } from "@/lib/collections";
import { dollars, sentenceCase } from "@/lib/format";
import { type Money, usd } from "@/lib/usage/pricing/money";
import { type Day, DOLLAR, median, roughDollars, spreadOf } from "./days";
import type { Signal } from "./signal";

const LEAST_EXCESS = 2n * DOLLAR;
const TIMES_USUAL = { alarming: 2, raised: 1.5 };
const DEVIATIONS = 4.5;
/**
 * A spike must also cost this many times a busy day (85th percentile) of similar weekdays. Unlike the median, that is
 * not pulled down by holidays.
 */
const TIMES_BUSY = 1.6;
/** Weekdays whose usual costs are within this factor count as alike. */
const ALIKE = 2;
/** A spike's excess must be worth at least this many of the workload's large conversations. Less may be chance. */
const LARGE_CONVERSATIONS = 4;

/** `explained` is the part of a day's cost that another anomaly accounts for. */
export const spike = (explained: (day: Day) => Money): Signal => ({
  name: "spike",
  kind: "spike",
  page: "/conversations",
  learn(history) {
    const costs = history.map((day) => ({ day, weekday: weekdayOf(day.day), cost: roughDollars(day.usage.cost) }));
    const levels = new Map(
      [...groupBy(costs, (one) => one.weekday)].map(([weekday, same]) => [
        weekday,
        quantile(
          same.map((one) => one.cost),
          0.51,
        ) as number,
      ]),
    );
    const usuals = new Map(
      [...levels].map(([weekday, level]) => {
        const alike = costs.filter((one) => {
          const other = levels.get(one.weekday) as number;
          return other <= ALIKE * level && level <= ALIKE * other;
        });
        alike.sort((a, b) => ascending(a.cost, b.cost));
        const middle = alike[Math.floor(alike.length / 2)] as (typeof alike)[number];
        return [weekday, { ...middle, busy: alike[Math.floor(0.85 * alike.length)]?.cost as number }];
      }),
    );
    // Chance moves a large day by more dollars than a small one, but their square roots by about as much.
    const deviationOf = (cost: number, usual: number) => Math.sqrt(cost) - Math.sqrt(usual);
    const spread = spreadOf(costs.map(({ weekday, cost }) => deviationOf(cost, usuals.get(weekday)?.cost ?? 0)));
    const largeConversation = median(history.flatMap(({ peaks: [peak] }) => (peak ? roughDollars(peak.cost) : [])));
    const busiest = Math.max(...levels.values());

    return (day) => {
      const weekday = weekdayOf(day.day);
      const usual = usuals.get(weekday);
      if (!usual || busiest === 0) return "cannot_tell";
      const own = day.usage.cost - explained(day);
      const [cost, excess] = [roughDollars(own), own - usual.day.usage.cost];
      if (cost <= TIMES_USUAL.raised * usual.cost) return ALIKE * usual.cost < busiest ? "cannot_tell" : "usual";
      const isAlarming =
        excess >= LEAST_EXCESS &&
        // An excess that is mostly one conversation's is left to be found as a runaway, so that it is told once.
        (explained(day) > 0n || excess >= 2n * (day.peaks[0]?.cost ?? 0n)) &&
        cost >= TIMES_USUAL.alarming * usual.cost &&
        cost >= TIMES_BUSY * usual.busy &&
        cost - usual.cost >= LARGE_CONVERSATIONS * largeConversation &&
        deviationOf(cost, usual.cost) >= DEVIATIONS * spread;
      const cause = () =>
        `spent ${dollars(usd(day.usage.cost))} in a day, against ${dollars(usd(usual.day.usage.cost))} on a usual ${sentenceCase(weekday)}, mostly from ${causeName(mainFactor(splitChange(usual.day.usage, day.usage)), true)}.`;
      return { level: isAlarming ? "alarming" : "raised", excess, cause };
    };
  },
});
