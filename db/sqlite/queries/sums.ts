import { BUCKET_WIDTHS, coverWithBuckets } from "@/db/common/buckets";
import { bucketRunsOf, dimensionsRead, isSummarised, stretchesOf, tokenSumOf } from "@/db/common/rollup";
import { MEASURES, SUMMED } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import type { Catalog } from "@/db/sqlite/catalog";
import { manyValuedDimensions } from "@/db/sqlite/derived/totals-key";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { sumOf } from "@/lib/collections";
import type { Selection, TimeRange } from "@/lib/query/selection";
import { DATED } from "@/lib/query/selection";
import type { TokenSum } from "@/lib/query/usage-store";
import { dimensionOf } from "@/lib/usage/dimensions";
import { Parameters } from "./parameters";
import { mayBeInPeriodSql, ownerColumn, rangeIndexSql, whereSql } from "./selection-sql";
import { teamSql } from "./team-sql";

const sumsOf = (columns: readonly string[]) => columns.map((column) => `sum(${column}) as ${column}`).join();

/**
 * SQL for the sums by range, kind and the id columns behind some dimensions. It reads `totals` where that can answer.
 * Sums by team are also split wherever a team rule begins, and carry a `time` that says which rules hold.
 */
export function sumsByOwners(
  connection: Connection,
  selection: Selection,
  groupBy: string[],
  measures: readonly string[],
  parameters: Parameters,
): string {
  const stretches = stretchesOf(selection.teamRules);
  const byStretch = groupBy.includes("team") && stretches.length > 1;
  const time = groupBy.includes("team") ? ", min(time) as time" : "";
  const owners = new Set([...groupBy.map(ownerColumn), "kind_id"]);
  if (isSummarised(selection, groupBy, manyValuedDimensions(connection))) {
    const byLabels = Number(
      dimensionsRead(selection, groupBy).some((dimension) => dimensionOf(dimension).on !== "kind"),
    );
    const buckets = parameters.add(JSON.stringify(bucketRunsOf(selection, groupBy)));
    return `with runs as materialized (select value ->> 'range' as range, value ->> 'width' as size, value ->> 'first' as low, value ->> 'last' as high, value ->> 'time' as time from json_each(${buckets}))
      select range, ${[...owners]}, sum(rows) as rows, ${sumsOf(measures)}${time}
      from runs cross join totals on by_labels = ${byLabels} and width = size and bucket between low and high
      where ${whereSql(selection, parameters)} group by range, ${[...owners]}${byStretch ? ", runs.time" : ""}`;
  }
  const { range, rangeCount, rows } = rowsSql(connection, selection, parameters);
  // With one range and the names first, the groups come in the table's own order, and nothing has to be sorted.
  const keys = [...[...owners].sort().reverse(), ...(rangeCount > 1 ? ["range"] : [])];
  if (byStretch) keys.push(rangeIndexSql([...stretches.entries()]));
  return `select ${range} as range, ${[...owners]}, count(*) as rows, ${sumsOf(measures)}${time} from ${rows} group by ${keys}`;
}

/** The dimensions of a selection's filters that few rows match, such as a customer or a conversation. */
export function rareDimensionsIn(connection: Connection, { where }: Selection): string[] {
  const rare = ["conversation", ...manyValuedDimensions(connection)];
  return where.flatMap(({ dimension, values }) =>
    rare.includes(dimension) && !values.includes(null) ? dimension : [],
  );
}

/** SQL for the selected `usage_rows`, to follow a FROM, and for the index of a row's range. */
export function rowsSql(connection: Connection, selection: Selection, parameters: Parameters) {
  const inUse = [...selection.ranges.entries()].filter(([, range]) => hasRowsIn(connection, range));
  const range = rangeIndexSql(inUse);
  const rare = rareDimensionsIn(connection, selection);
  const isSelective = (dimension: string) =>
    rare.length > 0 ? rare.includes(dimension) : ["names", "rules"].includes(dimensionOf(dimension).on);
  const seeks = selection.where.some(({ dimension, values }) => isSelective(dimension) && !values.includes(null));
  const ofPeriod =
    !seeks &&
    isSmallPart(connection, selection) &&
    `conversation_id in (
    select id from conversations indexed by conversations_by_time where ${mayBeInPeriodSql({ ...selection, isAllTime: false })})`;
  const from = ofPeriod ? `usage_rows indexed by rows_by_conversation where ${ofPeriod} and` : "usage_rows where";
  const rows = `${from} ${whereSql(selection, parameters, isSelective)} and ${range} is not null`;
  return { range, rangeCount: inUse.length, rows };
}

/** Rows are sorted by names, so a period's lie all over. Fetching one costs as much as passing over this many. */
const COST_OF_A_SEEK = 12;

function isSmallPart(connection: Connection, { ranges }: Selection): boolean {
  const [width] = BUCKET_WIDTHS;
  const count = connection
    .statement(`select total(rows) from totals where by_labels = 0 and width = ? and bucket >= ? and bucket < ?`)
    .pluck();
  const [start, end] = [ranges[0]?.[0] ?? 0, ranges.at(-1)?.[1] ?? 0].map(
    (time) => time / QUARTER_HOUR_MS,
  ) as TimeRange;
  const inPeriod = sumOf(
    coverWithBuckets(start, end),
    ([size, first, last]) => count.get(size, first, last + 1) as number,
  );
  return inPeriod * COST_OF_A_SEEK < (count.get(width, 0, Number.MAX_SAFE_INTEGER) as number);
}

function hasRowsIn(connection: Connection, [start, end]: TimeRange): boolean {
  const any = connection.statement(
    "select 1 from totals where by_labels = 0 and width = 1 and bucket >= ? and bucket < ?",
  );
  return any.get(start / QUARTER_HOUR_MS, end / QUARTER_HOUR_MS) !== undefined;
}

export function valueSql(dimension: string, { teamRules }: Selection, parameters: Parameters): string {
  if (dimension === "team") return teamSql(teamRules, parameters);
  if (dimension === "conversation") return "(select name from conversations where id = conversation_id)";
  return `(select value from dimension_values where dimension = ${parameters.add(dimension)} and owner_id = ${ownerColumn(dimension)})`;
}

export function sum(connection: Connection, catalog: Catalog, selection: Selection, groupBy: string[]): TokenSum[] {
  const parameters = new Parameters();
  const inner = sumsByOwners(connection, selection, groupBy, MEASURES, parameters);
  const values = groupBy
    .map((dimension, index) => `, ${valueSql(dimension, selection, parameters)} as v${index}`)
    .join("");
  const outer = `select range, kind_id, ${sumsOf(SUMMED)}${values} from (${inner}) group by range, kind_id${groupBy.map((_, index) => `, v${index}`).join("")}`;
  const rows = connection.sqlite
    .prepare(groupBy.length > 0 ? outer : inner)
    .raw()
    .all(parameters.values) as number[][];
  return rows.map((row) => tokenSumOf(row, catalog.kind(row[1] as number)));
}

export function datedExtent(connection: Connection, [start, end]: TimeRange = DATED): TimeRange | null {
  const edge = (pick: string) =>
    connection
      .statement(`select ${pick}(bucket) from totals where by_labels = 0 and width = 1 and bucket >= ? and bucket < ?`)
      .pluck()
      .get(start / QUARTER_HOUR_MS, end / QUARTER_HOUR_MS) as number | null;
  const [first, last] = [edge("min"), edge("max")];
  return first && last ? [first * QUARTER_HOUR_MS, (last + 1) * QUARTER_HOUR_MS] : null;
}
