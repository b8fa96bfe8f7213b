import { Parameters } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import type { State } from "@/db/clickhouse/state";
import { ofWidthSql } from "@/db/clickhouse/totals";
import { BUCKET_WIDTHS } from "@/db/common/buckets";
import { ascending } from "@/lib/collections";
import type { DimensionInUse } from "@/lib/query/usage-store";
import { FEW_VALUES } from "@/lib/query/usage-store";
import { dimensionOf } from "@/lib/usage/dimensions";
import { inRollup } from "./selection-sql";

const IN_TOTALS = `from totals where ${ofWidthSql(BUCKET_WIDTHS[0])}`;

export function valuesOf(
  server: Server,
  { manyValued }: State,
  dimension: string,
  { search = "", limit }: { search?: string; limit?: number } = {},
): Promise<string[]> {
  const parameters = new Parameters();
  const values =
    dimension === "conversation"
      ? "select name as value from timelines final"
      : manyValued.includes(dimension)
        ? `select distinct names[${parameters.text(dimension)}] as value from usage_rows final`
        : `select ${inRollup(dimension, parameters)} as value ${IN_TOTALS} group by value having sum(rows) != 0`;
  return server.column(
    `select value from (${values}) where value != '' and ${parameters.isIn("value", search)}
    order by value ${limit === undefined ? "" : `limit ${limit}`}`,
    parameters,
  );
}

export async function dimensionsInUse(server: Server, { manyValued }: State): Promise<DimensionInUse[]> {
  const inRollup = await server.select<[string, number]>(
    `select name, count() from (select pair.1 as name from (select labels, sum(rows) as count ${IN_TOTALS} group by labels)
      array join JSONExtractKeysAndValues(labels, 'String') as pair group by name, pair.2 having sum(count) != 0) group by name`,
  );
  async function countInRows(name: string) {
    const parameters = new Parameters();
    const value = `names[${parameters.text(name)}]`;
    return (
      await server.column(
        `select distinct ${value} from usage_rows final where ${value} != '' limit ${FEW_VALUES + 1}`,
        parameters,
      )
    ).length;
  }
  const dimensions = inRollup
    .filter(([name]) => !dimensionOf(name).internal)
    .sort(([a], [b]) => ascending(a, b))
    .map(async ([name, values]) => ({
      name,
      values: manyValued.includes(name) ? await countInRows(name) : Math.min(values, FEW_VALUES + 1),
    }));
  return (await Promise.all(dimensions)).filter(({ values }) => values > 0);
}

export const hasData = async (server: Server) => (await server.column(`select sum(rows) ${IN_TOTALS}`))[0] !== 0;
