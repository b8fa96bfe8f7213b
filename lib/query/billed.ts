// What Anthropic charged, and which logged spend can be on its bill.

import { groupBy } from "@/lib/collections";
import { type Money, parseUsd, sumMoney } from "@/lib/usage/pricing/money";
import type { Entry } from "./entries";
import type { Ledger } from "./ledger";
import { type BilledRow, coversAll } from "./settings-store";

export const atListPrice = (row: BilledRow): Money => parseUsd(row.list_usd ?? "0");

/** A day's report of the whole organisation overlaps its workspaces' files, so the fuller of the two counts. */
export async function loadBilled({ settings }: Ledger, from?: string, to?: string): Promise<BilledRow[]> {
  return [...groupBy(await settings.listBilled(from, to), (row) => row.day).values()].flatMap((ofDay) => {
    const whole = ofDay.filter((row) => coversAll(row) && !row.product);
    const parts = ofDay.filter((row) => !coversAll(row));
    if (whole.length === 0 || parts.length === 0) return ofDay;
    const fuller = sumMoney(whole, atListPrice) > sumMoney(parts, atListPrice) ? whole : parts;
    return [...fuller, ...ofDay.filter((row) => row.product)];
  });
}

export type PaidBy = "subscription" | "cloud";

/** `by` lists the dimensions that entries need, for `paidBy` to say who charges for them, if not Anthropic by the token. */
export async function loadPayers({ settings }: Ledger) {
  const marks = [...groupBy(await settings.listSubscriptions(), ({ dimension }) => dimension)].map(
    ([dimension, own]) => [dimension, new Set(own.map(({ value }): string | null | undefined => value))] as const,
  );
  const isMarked = ({ by }: Entry) =>
    by.source === "claude_code" && marks.some(([dimension, values]) => values.has(by[dimension]));
  return {
    by: [...new Set(["source", ...marks.map(([dimension]) => dimension)])],
    paidBy: (entry: Entry): PaidBy | undefined =>
      entry.kind.cloud ? "cloud" : isMarked(entry) ? "subscription" : undefined,
  };
}
