import type { Condition, Selection, TimeRange } from "@/lib/query/selection";
import { dimensionOf } from "@/lib/usage/dimensions";
import type { TimedRule } from "@/lib/usage/teams";
import type { Parameters } from "./parameters";
import { namesOfTeamsSql, teamSql } from "./team-sql";

/**
 * The id column through which a row has a dimension, such as `names_id` for a project or `kind_id` for a role. It is
 * the same in `usage_rows`, `calls` and `totals`.
 */
export const ownerColumn = (dimension: string) =>
  dimension === "team" ? "names_id" : `${dimensionOf(dimension).on}_id`;

function isOfTeamsSql(teams: Condition["values"], rules: TimedRule[], parameters: Parameters, prefix: string): string {
  const isWanted = `coalesce(${teamSql(rules, parameters)}, '') in ${parameters.list(teams.map((team) => team ?? ""))}`;
  if (teams.includes(null)) return isWanted;
  return `${prefix}names_id in ${namesOfTeamsSql(teams as string[], rules, parameters)} and ${isWanted}`;
}

function conditionSql(
  { dimension, values }: Condition,
  rules: TimedRule[],
  parameters: Parameters,
  prefix: string,
  isAlone: boolean,
): string {
  if (dimension === "team") return isOfTeamsSql(values, rules, parameters, prefix);
  const wanted = parameters.list(values.filter((value) => value !== null));
  const column = prefix + ownerColumn(dimension);
  if (dimension === "conversation") return `${column} in (select id from conversations where name in ${wanted})`;
  if (dimensionOf(dimension).on === "names" && (prefix || values.includes(null))) {
    // With a tag that differs on every response, listing every `names` id with a value would cost more than the query.
    const value = `(select value from dimension_values where dimension = ${parameters.add(dimension)} and owner_id = names_id)`;
    const matches = `(${value} in ${wanted}${values.includes(null) ? ` or ${value} is null` : ""})`;
    // Where nothing else narrows the rows, each set of names is checked once instead of once for each of its rows.
    return isAlone && !prefix
      ? `names_id in (select names_id from (select id as names_id from names) where ${matches})`
      : matches;
  }
  const owners = `select owner_id from dimension_values where dimension = ${parameters.add(dimension)}`;
  const hasValue = `${column} in (${owners} and value in ${wanted})`;
  return values.includes(null) ? `(${hasValue} or ${column} not in (${owners}))` : hasValue;
}

/** `seeks` says which conditions SQLite may answer from an index. It would often choose one that matches most rows. */
export function whereSql(
  { where, teamRules }: Selection,
  parameters: Parameters,
  seeks: (dimension: string) => boolean = () => false,
): string {
  return [
    "true",
    ...where.map((condition) =>
      conditionSql(condition, teamRules, parameters, seeks(condition.dimension) ? "" : "+", where.length === 1),
    ),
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

/** What a conversation with a row in the period must meet. The bounds are our own whole numbers. */
export function mayBeInPeriodSql({ ranges, isAllTime }: Selection, prefix = ""): string {
  return isAllTime
    ? "true"
    : `${prefix}last_time >= ${ranges[0]?.[0] ?? 0} and ${prefix}first_time < ${ranges.at(-1)?.[1] ?? 0}`;
}
