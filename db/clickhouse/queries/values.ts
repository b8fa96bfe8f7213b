import { ofWidthSql } from "@/db/clickhouse/derived/totals";
import { Parameters } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import type { State } from "@/db/clickhouse/state";
import { BUCKET_WIDTHS } from "@/db/common/buckets";
import { ascending } from "@/lib/collections";
import type { DimensionInUse } from "@/lib/query/usage-store";
import { dimensionOf } from "@/lib/usage/dimensions";

const IN_TOTALS = `from totals where ${ofWidthSql(BUCKET_WIDTHS[0])}`;

export function valuesOf(
  server: Server,
  { manyValued }: State,
  dimension: string,
  { search = "", limit }: { search?: string; limit?: number } = {},
): Promise<string[]> {
  const parameters = new Parameters();
  const logged = `JSONExtractString(labels, ${parameters.text(dimension)}) as value`;
  const values =
    dimension === "conversation"
      ? "select name as value from conversations final"
      : manyValued.includes(dimension)
        ? `select distinct ${logged} from conversations final array join sums.labels as labels`
        : `select ${logged} ${IN_TOTALS} group by value having sum(rows) != 0`;
  return server.column(
    `select value from (${values}) where value != '' and position(lower(value), lower(${parameters.text(search)})) > 0
    order by value ${limit === undefined ? "" : `limit ${limit}`}`,
    parameters,
  );
}

/** Every dimension that some row has a value of. */
async function storedDimensions(server: Server): Promise<string[]> {
  const names = await server.column<string>(
    `select arrayJoin(JSONExtractKeys(labels)) as name from (select labels, sum(rows) as count ${IN_TOTALS} group by labels)
    group by name having sum(count) != 0`,
  );
  return names.sort(ascending);
}

export const dimensionsInUse = async (server: Server, { manyValued }: State): Promise<DimensionInUse[]> =>
  (await storedDimensions(server))
    .filter((name) => !dimensionOf(name).internal)
    .map((name) => ({ name, hasManyValues: manyValued.includes(name) }));

export const hasData = async (server: Server) => (await server.column(`select sum(rows) ${IN_TOTALS}`))[0] !== 0;

/** Each dimension and value in use that holds some text, conversations included. */
export async function valuesHolding(server: Server, text: string) {
  const parameters = new Parameters();
  const holdsIt = (column: string) => `position(${column}, ${parameters.text(text)}) > 0`;
  const inJson = parameters.text(JSON.stringify(text.toWellFormed()).slice(1, -1));
  return server.select<[dimension: string, value: string]>(
    `select distinct pair.1, pair.2 from (select distinct labels from conversations final array join sums.labels as labels
        where position(labels, ${inJson}) > 0) array join JSONExtractKeysAndValues(labels, 'String') as pair where ${holdsIt("pair.2")}
    union all select 'conversation', name from conversations final where ${holdsIt("name")}`,
    parameters,
  );
}
