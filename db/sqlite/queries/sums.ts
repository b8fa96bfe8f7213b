import type { Connection } from "@/db/connection";
import { coverWithBuckets } from "@/db/sqlite/buckets";
import type { Catalog } from "@/db/sqlite/catalog";
import { manyValuedDimensions } from "@/db/sqlite/derived/totals-key";
import { MEASURES } from "@/db/sqlite/timeline";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { overlap, type Selection, type TimeRange } from "@/lib/query/selection";
import type { TokenSum } from "@/lib/query/usage-store";
import { dimensionOf } from "@/lib/usage/dimensions";
import { dimensionsBehindTeam, type TimedRule } from "@/lib/usage/teams";
import type { Tokens } from "@/lib/usage/tokens";
import { Parameters } from "./parameters";
import { ownerColumn, rangeIndexSql, whereSql } from "./selection-sql";
import { teamSql } from "./team-sql";

const sumsOf = (columns: readonly string[]) => columns.map((column) => `sum(${column}) as ${column}`).join();

const bucketsOf = ([start, end]: TimeRange) => coverWithBuckets(start / QUARTER_HOUR_MS, end / QUARTER_HOUR_MS);

/** All time, cut wherever a rule begins. Within one stretch, a row's names alone settle its team. */
function stretchesOf(rules: TimedRule[]): TimeRange[] {
  const starts = [...new Set([0, ...rules.map(({ since }) => since)])];
  return starts.map((start, index) => [start, starts[index + 1] ?? Number.MAX_SAFE_INTEGER]);
}

/**
 * SQL for the sums by range, kind and the owners of some dimensions. It reads `totals` where that can answer. Sums by
 * team are also kept apart by stretch, and have some `time` within it.
 */
export function sumsByOwners(
  connection: Connection,
  selection: Selection,
  groupBy: string[],
  measures: readonly string[],
  parameters: Parameters,
): string {
  const { ranges, where, teamRules } = selection;
  const onlyInRows = ["conversation", ...manyValuedDimensions(connection)];
  const named = [...groupBy, ...where.map(({ dimension }) => dimension)];
  const used = named.flatMap((dimension) => (dimension === "team" ? dimensionsBehindTeam(teamRules) : dimension));
  const stretches = stretchesOf(named.includes("team") ? teamRules : []);
  const byStretch = groupBy.includes("team") && stretches.length > 1;
  const time = groupBy.includes("team") ? ", min(time) as time" : "";
  const owners = new Set([...groupBy.map(ownerColumn), "kind_id"]);
  if (!used.some((dimension) => onlyInRows.includes(dimension))) {
    const byLabels = Number(used.some((dimension) => dimensionOf(dimension).on !== "kind"));
    const runs = ranges.flatMap((range, index) =>
      overlap([range], stretches).flatMap((part) => bucketsOf(part).map((run) => [index, ...run, part[0]])),
    );
    const buckets = parameters.add(JSON.stringify(runs));
    return `with runs as materialized (select value ->> 0 as range, value ->> 1 as size, value ->> 2 as low, value ->> 3 as high, value ->> 4 as time from json_each(${buckets}))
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

/** SQL for the selected `usage_rows`, to follow a FROM, and for the index of a row's range. */
export function rowsSql(connection: Connection, selection: Selection, parameters: Parameters) {
  const inUse = [...selection.ranges.entries()].filter(([, range]) => hasRowsIn(connection, range));
  const range = rangeIndexSql(inUse);
  const isSelective = (dimension: string) => ["names", "rules", "conversation"].includes(dimensionOf(dimension).on);
  const rows = `usage_rows where ${whereSql(selection, parameters, isSelective)} and ${range} is not null`;
  return { range, rangeCount: inUse.length, rows };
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
  const outer = `select range, kind_id, ${sumsOf(["rows", ...MEASURES])}${values} from (${inner}) group by range, kind_id${groupBy.map((_, index) => `, v${index}`).join("")}`;
  const rows = connection.sqlite
    .prepare(groupBy.length > 0 ? outer : inner)
    .raw()
    .all(parameters.values) as number[][];
  return rows.map((row) => {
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
    return {
      range: at(0),
      kind: catalog.kind(at(1)),
      rows: at(2),
      tokens,
      missed: { input: at(10), write_5m: at(11), write_1h: at(12) },
      values: row.slice(13) as unknown as (string | null)[],
    };
  });
}

export function datedExtent(connection: Connection): TimeRange | null {
  const edge = (pick: string) =>
    connection
      .statement(`select ${pick}(bucket) from totals where by_labels = 0 and width = 1 and bucket > 0`)
      .pluck()
      .get() as number | null;
  const [first, last] = [edge("min"), edge("max")];
  return first && last ? [first * QUARTER_HOUR_MS, (last + 1) * QUARTER_HOUR_MS] : null;
}
