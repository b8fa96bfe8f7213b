import { daysFromTo, isoTime } from "@/lib/calendar";
import { counted, dayName, periodName, timeName } from "@/lib/format";
import { dimensionOf } from "@/lib/usage/dimensions";
import { datedDays, type Ledger } from "./ledger";
import type { Query } from "./query";
import type { Total } from "./spend";
import { isCostUnknown } from "./spend";

interface Side {
  query: Query;
  total: Total;
}

type Days = { from: string; to: string };

/** How many of a period's days lie between the logs' first and last. */
function coverageOf({ from, to }: Query, dated: Days | null) {
  if (!from || !to) return undefined;
  const [first, last] = dated ? [from > dated.from ? from : dated.from, to < dated.to ? to : dated.to] : [];
  const covered = first && last ? Math.max(0, daysFromTo(first, last)) : 0;
  return { days: daysFromTo(from, to), covered, name: periodName(from, to), isCutAtStart: first !== from };
}

/** Whether two totals can be set against each other, and all that must be said beside their difference. */
export async function comparabilityOf(ledger: Ledger, baseline: Side, current: Side) {
  const dated = await datedDays(ledger, current.query.tz);
  const sides = [
    { ...baseline, name: "the baseline", coverage: coverageOf(baseline.query, dated) },
    { ...current, name: "the compared side", coverage: coverageOf(current.query, dated) },
  ];
  const isOnePeriod = sides[0]?.coverage?.name === sides[1]?.coverage?.name;
  const nameOf = ({ name, coverage }: (typeof sides)[number]) => (isOnePeriod || !coverage ? name : coverage.name);
  const obstacles = sides.flatMap((side) => {
    const { total, coverage } = side;
    if (!isOnePeriod && side.query.filter.some(({ name }) => dimensionOf(name).on === "time"))
      return "A filter on time has no period before it, so there is no comparison.";
    if (coverage?.covered === 0) return `The logs do not cover ${coverage.name}, so there is no comparison.`;
    return isCostUnknown(total) ? `Nothing in ${nameOf(side)} has a known cost, so there is no comparison.` : [];
  });
  // Two filters over one period lack the same days.
  const partial = (isOnePeriod ? [] : sides).flatMap(({ coverage }) => {
    if (!dated || !coverage?.covered || coverage.covered === coverage.days) return [];
    const edge = coverage.isCutAtStart ? `start on ${dayName(dated.from)}` : `end on ${dayName(dated.to)}`;
    return `The logs ${edge}, so they cover only ${coverage.covered} of the ${coverage.days} days of ${coverage.name}.`;
  });
  const { until, tz } = baseline.query;
  const [before, after] = sides.map(({ coverage }) => coverage?.days);
  const isOfNeither = ({ kind, most_usd }: Total["gaps"][number]) =>
    (kind === "undated" || kind === "future") && most_usd !== "0";
  return {
    /** Null where the two can be compared. */
    no_comparison: obstacles[0] ?? null,
    is_partly_covered: partial.length > 0,
    caveats: [
      ...partial,
      ...(until ? [`Today is not over, so the period before counts only until ${timeName(isoTime(until), tz)}.`] : []),
      ...(before && after && before !== after ? [`This sets ${counted(after, "day")} against ${before}.`] : []),
      ...sides.flatMap((side) =>
        side.total.gaps
          .filter((gap) => !isOfNeither(gap))
          .map(({ what, why }) => `In ${nameOf(side)}, ${what}: ${why}`),
      ),
      ...current.total.gaps.filter(isOfNeither).map(({ what }) => `Neither side counts ${what}.`),
    ],
  };
}
