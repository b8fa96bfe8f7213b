import { columnsOf, dimensionsOf, isSummarised } from "@/db/common/rollup";
import type { Connection } from "@/db/connection";
import type { Catalog } from "@/db/sqlite/catalog";
import { manyValuedDimensions } from "@/db/sqlite/derived/totals-key";
import type { Selection } from "@/lib/query/selection";
import type { Grouping, Ranking, Values, Weigher } from "@/lib/query/usage-store";
import { WEIGHTED_FIELDS } from "@/lib/usage/pricing/sort-weights";
import { holdsTextSql, Parameters } from "./parameters";
import { ownerColumn } from "./selection-sql";
import { rowsSql, sumsByOwners, valueSql } from "./sums";

/** The columns that settle a group's values. They are grouped by first, so that each value is looked up once. */
const keysOf = (groupings: Grouping[]) => [
  ...new Set(groupings.map((one) => ("dimension" in one ? ownerColumn(one.dimension) : "range"))),
  ...(dimensionsOf(groupings).includes("team") ? ["time"] : []),
];

function valuesSql(groupings: Grouping[], selection: Selection, parameters: Parameters): string[] {
  return groupings.map((grouping, index) => {
    if ("ofRange" in grouping) return `${parameters.add(JSON.stringify(grouping.ofRange))} ->> range as v${index}`;
    const logged = valueSql(grouping.dimension, selection, parameters);
    if (!grouping.rename) return `${logged} as v${index}`;
    const renamed = `json_each(${parameters.add(JSON.stringify(grouping.rename))})`;
    return `(select renamed.value from ${renamed} as renamed where renamed.key = ${logged}) as v${index}`;
  });
}

function conversationsSql(connection: Connection, selection: Selection, groupings: Grouping[], parameters: Parameters) {
  const { range, rows } = rowsSql(connection, selection, parameters);
  // Names can differ on every row, so their values are looked up first. Of any other key there are few.
  const isName = (one: Grouping) => "dimension" in one && ownerColumn(one.dimension) === "names_id";
  const values = valuesSql(groupings, selection, parameters);
  const keys = new Set([...keysOf(groupings.filter((one) => !isName(one))), "conversation_id"]);
  const inner = [
    ...[...keys].map((key) => (key === "range" ? `${range} as range` : key)),
    ...groupings.flatMap((one, index) => (isName(one) ? (values[index] as string) : [])),
  ];
  const outer = groupings.map((one, index) => (isName(one) ? `v${index}` : values[index]));
  return `select ${outer}, count(distinct conversation_id) as conversations
    from (select distinct ${inner} from ${rows}) group by ${columnsOf(groupings)}`;
}

export function countConversations(connection: Connection, selection: Selection, groupings: Grouping[]) {
  const parameters = new Parameters();
  const sql = conversationsSql(connection, selection, groupings, parameters);
  const rows = connection.sqlite.prepare(sql).raw().all(parameters.values) as unknown[][];
  return rows.map((row) => ({ values: row.slice(0, -1) as Values, conversations: row.at(-1) as number }));
}

/** SQL that picks an expression by a column's value, by halving. The choices are in ascending order of that value. */
function choiceSql(column: string, choices: [from: number, sql: string][]): string {
  const distinct = choices.filter(([, sql], index) => sql !== choices[index - 1]?.[1]);
  if (distinct.length <= 1) return distinct[0]?.[1] ?? "0";
  const middle = distinct.length >> 1;
  return `iif(${column} < ${distinct[middle]?.[0]}, ${choiceSql(column, distinct.slice(0, middle))}, ${choiceSql(column, distinct.slice(middle))})`;
}

/** The weights are our own numbers, and written into the statement they cost far less than a join. */
function weightSql(weigh: Weigher, kindIds: number[], ranges: number, catalog: Catalog): string {
  const termsSql = (id: number, range: number) =>
    Object.entries(weigh(catalog.kind(id), range))
      .flatMap(([field, weight]) => (weight ? `${field} * ${weight.toExponential()}` : []))
      .join(" + ") || "0";
  const ofKind = (id: number) =>
    choiceSql(
      "range",
      Array.from({ length: ranges }, (_, range) => [range, termsSql(id, range)]),
    );
  return choiceSql(
    "kind_id",
    kindIds.map((id) => [id, ofKind(id)]),
  );
}

/**
 * SQL for the rows to rank by. Where `totals` cannot answer, rows are weighed one by one: summing them by kind first
 * would cost a sort, and leave nearly as many.
 */
function weighableSql(connection: Connection, selection: Selection, dimensions: string[], parameters: Parameters) {
  if (isSummarised(selection, dimensions, manyValuedDimensions(connection)))
    return sumsByOwners(connection, selection, dimensions, WEIGHTED_FIELDS, parameters);
  const { range, rows } = rowsSql(connection, selection, parameters);
  return `select *, ${range} as range, 1 as rows from ${rows}`;
}

export function rank(
  connection: Connection,
  catalog: Catalog,
  selection: Selection,
  groupings: Grouping[],
  { score, per, isAscending, search, alsoFound = [], offset, limit }: Ranking,
) {
  const parameters = new Parameters();
  const weighers = { score, divisor: per === "conversation" ? undefined : per };
  const kindIds = connection.statement("select id from kinds order by id").pluck().all() as number[];
  const weighed = Object.entries(weighers).map(
    ([name, weigh]) =>
      `${weigh ? `total(${weightSql(weigh, kindIds, selection.ranges.length, catalog)})` : 0} as ${name}`,
  );
  const [keys, columns] = [keysOf(groupings), columnsOf(groupings)];
  const counted =
    per === "conversation"
      ? `union all select ${columns}, 0, conversations from (${conversationsSql(connection, selection, groupings, parameters)})`
      : "";
  const matches =
    search &&
    columns.map(
      (column) => `(${holdsTextSql(column, search, parameters)} or ${column} in ${parameters.list(alsoFound)})`,
    );
  const direction = `${isAscending ? "asc" : "desc"} nulls last`;
  const order = score
    ? [`total(score) ${per ? "/ total(divisor)" : ""} ${direction}`, ...columns]
    : columns.map((column) => `${column} ${direction}`);
  const rows = connection.sqlite
    .prepare(`with by_key as (
        select ${keys}, ${weighed}
        from (${weighableSql(connection, selection, dimensionsOf(groupings), parameters)}) group by ${keys})
      select count(*) over (), ${columns} from (select ${valuesSql(groupings, selection, parameters)}, score, divisor from by_key ${counted})
      where ${matches ? matches.join(" or ") : "true"}
      group by ${columns} order by ${order} limit ${parameters.add(limit)} offset ${parameters.add(offset)}`)
    .raw()
    .all(parameters.values) as [number, ...Values][];
  return { groups: rows.map(([, ...values]) => values), count: rows[0]?.[0] ?? 0 };
}
