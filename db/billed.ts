import { between, inArray } from "drizzle-orm";
import { billed } from "./schema";
import type { Store } from "./store";

export type BilledRow = typeof billed.$inferSelect;

/** Anthropic revises its figures, so a later report replaces each day that it covers. */
export function replaceBilledDays(store: Store, days: string[], rows: BilledRow[]) {
  return store.write(() => {
    store.orm.delete(billed).where(inArray(billed.day, days)).run();
    for (const row of rows) store.orm.insert(billed).values(row).run();
  });
}

export async function listBilled(store: Store, from = "0", to = "9"): Promise<BilledRow[]> {
  return store.orm
    .select()
    .from(billed)
    .where(between(billed.day, from, to))
    .orderBy(billed.day)
    .all();
}

export const removeBilled = (store: Store) => store.write(() => store.orm.delete(billed).run().changes > 0);
