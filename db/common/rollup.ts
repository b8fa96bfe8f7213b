import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { memoized } from "@/lib/collections";
import { overlap, type Selection, type TimeRange } from "@/lib/query/selection";
import type { Grouping, TokenSum } from "@/lib/query/usage-store";
import type { RowKind } from "@/lib/usage/row";
import { dimensionsBehindTeam, type TimedRule } from "@/lib/usage/teams";
import type { Tokens } from "@/lib/usage/tokens";
import { coverWithBuckets } from "./buckets";

// How a sum is planned on a rollup in buckets, whichever store keeps it.

export const dimensionsOf = (groupings: Grouping[]) =>
  groupings.flatMap((one) => ("dimension" in one ? one.dimension : []));

export const columnsOf = (groupings: Grouping[]) => groupings.map((_, index) => `v${index}`);

const dimensionsNamed = ({ where }: Selection, groupBy: string[]) => [...groupBy, ...where.map((one) => one.dimension)];

/** The logged dimensions that a sum looks at. */
export const dimensionsRead = (selection: Selection, groupBy: string[]) =>
  dimensionsNamed(selection, groupBy).flatMap((name) =>
    name === "team" ? dimensionsBehindTeam(selection.teamRules) : name,
  );

export const isSummarised = (selection: Selection, groupBy: string[], manyValued: string[]) =>
  !dimensionsRead(selection, groupBy).some((name) => name === "conversation" || manyValued.includes(name));

/** All time, cut wherever a rule begins. Within one stretch, a row's names alone settle its team. */
export const stretchesOf = memoized((rules: TimedRule[]): TimeRange[] => {
  const starts = [...new Set([0, ...rules.map(({ since }) => since)])];
  return starts.map((start, index) => [start, starts[index + 1] ?? Number.MAX_SAFE_INTEGER]);
});

/** The buckets that make up each range. Where teams matter, none spans a rule's start, and `time` says which rules hold. */
export function bucketRunsOf(selection: Selection, groupBy: string[]) {
  const stretches = stretchesOf(dimensionsNamed(selection, groupBy).includes("team") ? selection.teamRules : []);
  return selection.ranges.flatMap((whole, range) =>
    overlap([whole], stretches).flatMap(([time, end]) =>
      coverWithBuckets(time / QUARTER_HOUR_MS, end / QUARTER_HOUR_MS).map(([width, first, last]) => ({
        range,
        width,
        first,
        last,
        time,
      })),
    ),
  );
}

/** The columns are the range, the kind's id, the count of rows, MEASURES, and the values grouped by. */
export function tokenSumOf(row: unknown[], kind: RowKind): TokenSum {
  const at = (column: number) => row[column] as number;
  const tokens: Tokens = {
    input: at(3),
    cache_read: at(4),
    write_5m: at(5),
    write_1h: at(6),
    output: at(7),
    searches: at(8),
  };
  if (at(9)) tokens.nanodollars = at(9);
  const missed = { input: at(10), write_5m: at(11), write_1h: at(12) };
  return { range: at(0), kind, rows: at(2), tokens, missed, values: row.slice(13) as TokenSum["values"] };
}
