import { dayAt } from "@/lib/calendar";
import type { DataSet } from "@/lib/paths";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { SettingsStore } from "./settings-store";
import type { UsageStore } from "./usage-store";

export interface Stores {
  usage: UsageStore;
  settings: SettingsStore;
  /** A consistent copy in a new file, also while other processes write. */
  backup(file: string): Promise<void>;
  close(): void;
}

/** The stores and the prices in force: all that a report reads, or an action changes. */
export interface Ledger extends Stores {
  book: PriceBook;
}

export type OpenLedger = (dataSet?: DataSet) => Promise<Ledger>;

export const ledgerOn = async (stores: Stores): Promise<Ledger> => ({
  ...stores,
  book: await stores.settings.priceBook(),
});

/** The first and last day with data, in a zone. */
export async function datedDays({ usage }: Ledger, tz: string): Promise<{ from: string; to: string } | null> {
  const extent = await usage.datedExtent();
  return extent && { from: dayAt(extent[0], tz), to: dayAt(extent[1] - 1, tz) };
}
