import { SUMMED } from "@/db/common/timeline";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";

/** Rows that share a quarter hour or a wider bucket, a kind and labels. The amounts are in the order of SUMMED. */
export type Sum = [slot: number, kindId: number, labels: string, ...amounts: number[]];

export const FIRST_AMOUNT = 3;

const NOTHING = SUMMED.map(() => 0);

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
      sum = [slot, kindId, labels, ...NOTHING];
      bySlot.set(slot, sum);
      this.sums.push(sum);
    }
    for (let at = FIRST_AMOUNT; at < sum.length; at++) (sum[at] as number) += sign * (source[at] as number);
  }
}
