import { BUCKET_WIDTHS } from "@/db/common/buckets";
import type { Connection } from "@/db/connection";
import { storedDimensions } from "@/db/sqlite/derived/interner";
import { Parameters } from "@/db/sqlite/queries/parameters";
import type { DimensionInUse } from "@/lib/query/usage-store";
import { FEW_VALUES } from "@/lib/query/usage-store";
import { dimensionOf } from "@/lib/usage/dimensions";
import { holdsTextSql } from "./parameters";
import { ownerColumn } from "./selection-sql";

const NO_LIMIT = -1;

/** A corrected tag leaves its old value behind with no row, and that must not be offered. */
function isInUseSql(dimension: string): string {
  const { on } = dimensionOf(dimension);
  if (on === "names") return "exists (select 1 from usage_rows where names_id = owner_id)";
  return `+owner_id in (select ${ownerColumn(dimension)} from totals where by_labels = ${Number(on !== "kind")} and width = ${BUCKET_WIDTHS[0]})`;
}

export function valuesOf(connection: Connection, dimension: string, { search = "", limit = NO_LIMIT } = {}): string[] {
  const parameters = new Parameters();
  const matches = holdsTextSql("value", search, parameters);
  // A million sets of names can share a value, so the search jumps from each value to the next, and stops at the limit.
  const after = (previous: string) => `(select value from dimension_values indexed by owners_by_value
    where dimension = :dimension and value > ${previous} and ${matches} and ${isInUseSql(dimension)} order by value limit 1)`;
  const sql =
    dimension === "conversation"
      ? `select name as value from conversations where ${matches} order by value limit :limit`
      : `with recursive found(one) as (select ${after("''")} union all select ${after("one")} from found where one is not null limit :limit)
        select one from found where one is not null`;
  return connection
    .statement(sql)
    .pluck()
    .all({ ...parameters.values, dimension, limit }) as string[];
}

export function dimensionsInUse(connection: Connection): DimensionInUse[] {
  return storedDimensions(connection)
    .filter((name) => !dimensionOf(name).internal)
    .map((name) => ({ name, values: valuesOf(connection, name, { limit: FEW_VALUES + 1 }).length }))
    .filter(({ values }) => values > 0);
}
