import { SUMMED } from "@/db/clickhouse/schema";
import { measuresOf, packRow } from "@/db/common/timeline";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import type { StoredRecord } from "@/lib/usage/stored";
import type { Describer } from "./describer";

/** Rows that share a quarter hour or a wider bucket, a kind and labels. The amounts are in the order of SUMMED. */
export type Sum = [slot: number, kindId: number, labels: string, ...amounts: number[]];

export const SUM_COLUMNS = ["slot", "kind_id", "labels", ...SUMMED];

const FIRST_AMOUNT = 3;

export const slotOf = (time: number | null) => Math.floor((time ?? 0) / QUARTER_HOUR_MS);

/** Adds up sums that have the same key. */
export class SumTable {
  private readonly byLabels = new Map<string, Map<number, Map<number, Sum>>>();
  readonly sums: Sum[] = [];

  add(slot: number, kindId: number, labels: string, source: Sum, sign = 1) {
    const byKind = getOrCreate(this.byLabels, labels, () => new Map<number, Map<number, Sum>>());
    const bySlot = getOrCreate(byKind, kindId, () => new Map<number, Sum>());
    let sum = bySlot.get(slot);
    if (!sum) {
      sum = [slot, kindId, labels, ...SUMMED.map(() => 0)];
      bySlot.set(slot, sum);
      this.sums.push(sum);
    }
    for (let at = FIRST_AMOUNT; at < sum.length; at++) (sum[at] as number) += sign * (source[at] as number);
  }
}

export function sumsOf(records: StoredRecord[], describer: Describer): Sum[] {
  const table = new SumTable();
  for (const { time, rows } of records) {
    for (const row of rows) {
      const amounts = measuresOf(packRow(row, 0, 0, 0));
      table.add(slotOf(time), describer.kind(row.kind).id, describer.valuesOf(row), [0, 0, "", 1, ...amounts]);
    }
  }
  return table.sums;
}
