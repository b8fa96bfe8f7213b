import type { Condition, Selection, TimeRange } from "@/lib/query/selection";
import { dimensionOf } from "@/lib/usage/dimensions";

/** The column that holds a dimension's owner, in `usage_rows`, `calls` and `totals` alike. */
export const ownerColumn = (dimension: string) => `${dimensionOf(dimension).on}_id`;

/** Collects a statement's parameters. Users' text is only ever one of these. */
export class Parameters {
  readonly values: Record<string, string | number> = {};

  add(value: string | number): string {
    const name = `p${Object.keys(this.values).length}`;
    this.values[name] = value;
    return `:${name}`;
  }

  list(values: unknown[]): string {
    return `(select value from json_each(${this.add(JSON.stringify(values))}))`;
  }
}

function conditionSql({ dimension, values }: Condition, parameters: Parameters, prefix: string): string {
  const wanted = parameters.list(values.filter((value) => value !== null));
  const column = prefix + ownerColumn(dimension);
  if (dimension === "conversation") return `${column} in (select id from conversations where name in ${wanted})`;
  if (dimensionOf(dimension).on === "names" && (prefix || values.includes(null))) {
    // With a tag that differs on every response, listing a team's owners would cost more than the query.
    const value = `(select value from dimension_values where dimension = ${parameters.add(dimension)} and owner_id = names_id)`;
    return `(${value} in ${wanted}${values.includes(null) ? ` or ${value} is null` : ""})`;
  }
  const owners = `select owner_id from dimension_values where dimension = ${parameters.add(dimension)}`;
  const hasValue = `${column} in (${owners} and value in ${wanted})`;
  return values.includes(null) ? `(${hasValue} or ${column} not in (${owners}))` : hasValue;
}

/** `seeks` says which conditions SQLite may answer from an index. It would often choose one that matches most rows. */
export function whereSql(
  where: Condition[],
  parameters: Parameters,
  seeks: (dimension: string) => boolean = () => false,
): string {
  return [
    "true",
    ...where.map((condition) => conditionSql(condition, parameters, seeks(condition.dimension) ? "" : "+")),
  ].join(" and ");
}

export function timeSql({ ranges, isAllTime }: Selection, parameters: Parameters): string {
  if (isAllTime) return "true";
  return `(${ranges.map(([start, end]) => `+time >= ${parameters.add(start)} and +time < ${parameters.add(end)}`).join(" or ") || "false"})`;
}

/** The index of the range that a row's time is in, or null, by halving. The bounds are our own whole numbers. */
export function rangeIndexSql(ranges: [index: number, range: TimeRange][]): string {
  const [first] = ranges;
  if (!first) return "null";
  if (ranges.length === 1) return `iif(time >= ${first[1][0]} and time < ${first[1][1]}, ${first[0]}, null)`;
  const middle = ranges.length >> 1;
  return `iif(time < ${ranges[middle]?.[1][0]}, ${rangeIndexSql(ranges.slice(0, middle))}, ${rangeIndexSql(ranges.slice(middle))})`;
}
