import type { Database } from "@/db/clickhouse/database";
import { numbers, Parameters } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import type { State } from "@/db/clickhouse/state";
import { BUCKETS_PER_WIDTH, bucketAt } from "@/db/clickhouse/totals";
import { bucketRunsOf, isSummarised, tokenSumOf } from "@/db/common/rollup";
import { SUMMED } from "@/db/common/timeline";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import type { Selection, TimeRange } from "@/lib/query/selection";
import { DATED } from "@/lib/query/selection";
import type { TokenSum } from "@/lib/query/usage-store";
import type { RowKind } from "@/lib/usage/row";
import { byStartSql, inRollup, slotsOf, timeSql, valueSql, whereSql } from "./selection-sql";

/** Some selected sums, each with the index of its range, and how to get a dimension's value from one. */
export interface Selected {
  from: string;
  sqlOfValue(dimension: string): string;
}

export function selectedRows(selection: Selection, parameters: Parameters): Selected {
  const starts = selection.ranges.map((range) => slotsOf(range)[0]);
  return {
    from: `(select *, ${byStartSql("slot", starts, [...starts.keys()])} as range from usage_rows final
      where ${timeSql({ ...selection, isAllTime: false })} and ${whereSql(selection, parameters)})`,
    sqlOfValue: (dimension) => valueSql(dimension, selection, parameters),
  };
}

function fromTotalsSql(selection: Selection, groupBy: string[], parameters: Parameters): string {
  const runs = bucketRunsOf(selection, groupBy)
    .map(({ range, width, first, last }) => ({
      range,
      width,
      start: bucketAt(width, first * width),
      count: last - first + 1,
    }))
    .sort((a, b) => a.start - b.start);
  const column = (name: keyof (typeof runs)[number]) => runs.map((run) => run[name]);
  const buckets = `select arrayJoin(arrayFlatten(arrayMap((start, width, count) -> range(start, start + width * count, width),
    ${numbers(column("start"))}, ${numbers(column("width"))}, ${numbers(column("count"))})))`;
  return `(select bucket % ${BUCKETS_PER_WIDTH} as slot, kind_id, labels, ${SUMMED},
      ${byStartSql("bucket", column("start"), column("range"))} as range
    from totals where bucket in (${buckets}) and ${whereSql(selection, parameters, inRollup)})`;
}

/** The selected sums, from `totals` where that can answer. There, a group whose `rows` add up to 0 has been removed. */
export const selectedSums = (
  { manyValued }: State,
  selection: Selection,
  groupBy: string[],
  parameters: Parameters,
): Selected =>
  isSummarised(selection, groupBy, manyValued)
    ? {
        from: fromTotalsSql(selection, groupBy, parameters),
        sqlOfValue: (dimension) => valueSql(dimension, selection, parameters, inRollup),
      }
    : selectedRows(selection, parameters);

export async function sum({ server, kinds }: Database, state: State, selection: Selection, groupBy: string[]) {
  if (selection.ranges.length === 0) return [];
  const parameters = new Parameters();
  const { from, sqlOfValue } = selectedSums(state, selection, groupBy, parameters);
  const values = groupBy.map((dimension, index) => `, ${sqlOfValue(dimension)} as v${index}`);
  const keys = ["range", "kind_id", ...groupBy.map((_, index) => `v${index}`)];
  const rows = await server.select<[range: number, kindId: number, ...unknown[]]>(
    `select range, kind_id, ${SUMMED.map((name) => `sum(${name})`)}${values.join("")}
    from ${from} group by ${keys} having sum(rows) != 0 order by ${keys}`,
    parameters,
  );
  const byId = await kinds.including(rows.map(([, kindId]) => kindId));
  return rows.map((row): TokenSum => {
    const found = tokenSumOf(row, byId.get(row[1]) as RowKind);
    return { ...found, values: found.values.map((value) => value || null) };
  });
}

export async function datedExtent(server: Server, within: TimeRange = DATED): Promise<TimeRange | null> {
  const [start, end] = slotsOf(within).map((slot) => bucketAt(1, slot));
  const edge = (direction: string) =>
    server.column<number>(`select bucket from totals where bucket >= ${start} and bucket < ${end}
      group by bucket having sum(rows) != 0 order by bucket ${direction} limit 1`);
  const [[first], [last]] = await Promise.all([edge("asc"), edge("desc")]);
  const timeOf = (bucket: number) => (bucket % BUCKETS_PER_WIDTH) * QUARTER_HOUR_MS;
  return first && last ? [timeOf(first), timeOf(last + 1)] : null;
}
