import { openStore } from "@/db/open";
import { loadPriceBook } from "@/db/price-book";
import type { Store } from "@/db/store";
import { datedExtent } from "@/db/sums";
import { dayAt } from "@/lib/calendar";
import type { DataSet } from "@/lib/paths";
import type { PriceBook } from "@/lib/pricing/price-book";

/** A store and its prices: all that a report reads. */
export interface Ledger {
  store: Store;
  book: PriceBook;
}

export async function openLedger(dataSet: DataSet = "ledger"): Promise<Ledger> {
  const store = await openStore(dataSet);
  return { store, book: await loadPriceBook(store) };
}

/** The first and last day with data, in a zone. */
export async function datedDays({ store }: Ledger, tz: string): Promise<{ from: string; to: string } | null> {
  const extent = await datedExtent(store);
  return extent && { from: dayAt(extent[0], tz), to: dayAt(extent[1] - 1, tz) };
}
