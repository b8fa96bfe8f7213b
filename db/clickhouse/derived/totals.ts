import type { Server } from "@/db/clickhouse/server";
import type { Write } from "@/db/clickhouse/write";
import { BUCKET_WIDTHS } from "@/db/common/buckets";
import { dimensionsToLeaveOut } from "@/db/common/many-values";
import { getOrCreate } from "@/lib/collections";
import { type DimensionValue, dimensionOf } from "@/lib/usage/dimensions";
import { FIRST_AMOUNT, SUM_COLUMNS, type Sum, SumTable } from "./sums";

/** A bucket's number is its width times this, plus its first quarter hour. */
export const BUCKETS_PER_WIDTH = 2 ** 32;

export const bucketAt = (width: number, slot: number) => width * BUCKETS_PER_WIDTH + slot - (slot % width);

export const ofWidthSql = (width: number) => `bucket >= ${bucketAt(width, 0)} and bucket < ${bucketAt(width + 1, 0)}`;

/** Stands in `totals` for every value of a dimension that has many, which still shows that the dimension is in use. */
const SOME_VALUE = "*";

export const valuesIn = (labels: string): DimensionValue[] => Object.entries(JSON.parse(labels));

/** Every set of labels that some row has, as `totals` keeps them. */
const labelsInTotals = (server: Server) =>
  server.column<string>(
    `select labels from totals where ${ofWidthSql(BUCKET_WIDTHS[0])} group by labels having sum(rows) != 0`,
  );

export function withoutManyValues(labels: string, manyValued: string[]) {
  if (manyValued.length === 0) return labels;
  const values = JSON.parse(labels);
  for (const name of manyValued) if (name in values) values[name] = SOME_VALUE;
  return JSON.stringify(values);
}

const isAnything = (sum: Sum) => sum.findLastIndex(Boolean) >= FIRST_AMOUNT;

export function addToTotals(write: Write, sums: Sum[]) {
  const quoted = new Map<string, string>();
  for (const sum of sums.filter(isAnything)) {
    const [bucket, kindId, labels] = sum;
    let json = `{"bucket":${bucket},"kind_id":${kindId},"labels":${getOrCreate(quoted, labels, () => JSON.stringify(labels))}`;
    for (let at = FIRST_AMOUNT; at < sum.length; at++) if (sum[at]) json += `,"${SUM_COLUMNS[at]}":${sum[at]}`;
    write.add("totals", `${json}}`);
  }
}

/**
 * Adds what one write changed to `totals`. Earlier rows keep the values of a dimension that leaves the key, since they
 * still add up rightly by every other dimension.
 */
export async function changeTotals(write: Write, change: Sum[]) {
  const { state, database } = write;
  const changed = change.filter(isAnything);
  if (changed.length === 0) return;
  // Summing by what is left out already comes first, since that leaves far fewer labels to look through.
  const sums = summedWithout(changed, state.manyValued);
  const inUse = new Set([...(await labelsInTotals(database.server)), ...sums.map(([, , labels]) => labels)]);
  const namesIn = (labels: string) => valuesIn(labels).filter(([name]) => dimensionOf(name).on === "names");
  const leftOutBefore = state.manyValued.length;
  state.manyValued = dimensionsToLeaveOut([...inUse].map(namesIn), state.manyValued);

  const table = new SumTable();
  for (const sum of state.manyValued.length > leftOutBefore ? summedWithout(sums, state.manyValued) : sums)
    for (const width of BUCKET_WIDTHS) table.add(bucketAt(width, sum[0]), sum[1], sum[2], sum);
  addToTotals(write, table.sums);
}

function summedWithout(sums: Sum[], manyValued: string[]): Sum[] {
  const kept = new Map<string, string>();
  const table = new SumTable();
  for (const sum of sums) {
    const [slot, kindId, labels] = sum;
    table.add(
      slot,
      kindId,
      getOrCreate(kept, labels, () => withoutManyValues(labels, manyValued)),
      sum,
    );
  }
  return table.sums;
}
