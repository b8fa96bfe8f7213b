import { Parameters } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import { BUCKET_WIDTHS } from "@/db/common/buckets";
import { dimensionsToLeaveOut } from "@/db/common/cardinality";
import { SUMMED } from "@/db/common/timeline";
import { getOrCreate } from "@/lib/collections";
import { type DimensionValue, dimensionOf } from "@/lib/usage/dimensions";
import type { Inserts } from "./inserts";
import type { Sum } from "./sum-table";
import { FIRST_AMOUNT, SumTable } from "./sum-table";

/** A bucket's number is its width times this, plus its first quarter hour. */
export const BUCKETS_PER_WIDTH = 2 ** 32;

export const bucketAt = (width: number, slot: number) => width * BUCKETS_PER_WIDTH + slot - (slot % width);

export const ofWidthSql = (width: number) => `bucket >= ${bucketAt(width, 0)} and bucket < ${bucketAt(width + 1, 0)}`;

/** Stands in `totals` for every value of a dimension that has many, which still shows that the dimension is in use. */
const SOME_VALUE = "*";

const valuesIn = (labels: string): DimensionValue[] => Object.entries(JSON.parse(labels));

/** Every set of labels that some row has, as `totals` keeps them. */
const labelsInTotals = (server: Server) =>
  server.column<string>(
    `select labels from totals where ${ofWidthSql(BUCKET_WIDTHS[0])} group by labels having sum(rows) != 0`,
  );

function withoutManyValues(labels: string, manyValued: string[]) {
  if (manyValued.length === 0) return labels;
  const values = JSON.parse(labels);
  for (const name of manyValued) if (name in values) values[name] = SOME_VALUE;
  return JSON.stringify(values);
}

const isAnything = (sum: Sum) => sum.findLastIndex(Boolean) >= FIRST_AMOUNT;

function addToTotals(inserts: Inserts, sums: Sum[]) {
  for (const sum of sums.filter(isAnything)) {
    const row: Record<string, unknown> = { bucket: sum[0], kind_id: sum[1], labels: sum[2] };
    for (const [at, column] of SUMMED.entries()) if (sum[FIRST_AMOUNT + at]) row[column] = sum[FIRST_AMOUNT + at];
    inserts.add("totals", row);
  }
}

/**
 * Rewrites the sums from before a dimension was left out of `totals`, with "*" for its value. Until then they do not
 * cancel against later subtractions, which use "*", so a removed value would stay in the table.
 */
export async function rekeyTotals(server: Server, inserts: Inserts) {
  const { manyValued } = inserts.state;
  const all = await server.column<string>("select distinct labels from totals where labels != ''");
  const outdated = all.filter((labels) => withoutManyValues(labels, manyValued) !== labels);
  if (outdated.length === 0) return;
  const parameters = new Parameters();
  const sums = await server.select<Sum>(
    `select bucket, kind_id, labels, ${SUMMED.map((name) => `sum(${name})`)} from totals
    where labels in ${parameters.texts(outdated)} group by bucket, kind_id, labels`,
    parameters,
  );
  const moves = new SumTable();
  for (const sum of sums) {
    moves.add(sum[0], sum[1], sum[2], sum, -1);
    moves.add(sum[0], sum[1], withoutManyValues(sum[2], manyValued), sum);
  }
  addToTotals(inserts, moves.sums);
}

/**
 * Adds what one write changed to `totals`. Earlier rows keep the values of a dimension that leaves the key, since they
 * still add up rightly by every other dimension.
 */
export async function changeTotals(server: Server, inserts: Inserts, change: Sum[]) {
  const { state } = inserts;
  const changed = change.filter(isAnything);
  if (changed.length === 0) return;
  // Summing by what is left out already comes first, since that leaves far fewer labels to look through.
  const sums = summedWithout(changed, state.manyValued);
  const inUse = new Set([...(await labelsInTotals(server)), ...sums.map(([, , labels]) => labels)]);
  const namesIn = (labels: string) => valuesIn(labels).filter(([name]) => dimensionOf(name).on === "names");
  const leftOutBefore = state.manyValued.length;
  state.manyValued = dimensionsToLeaveOut([...inUse].map(namesIn), state.manyValued);

  const table = new SumTable();
  for (const sum of state.manyValued.length > leftOutBefore ? summedWithout(sums, state.manyValued) : sums)
    for (const width of BUCKET_WIDTHS) table.add(bucketAt(width, sum[0]), sum[1], sum[2], sum);
  addToTotals(inserts, table.sums);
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
