import { addDays, dayAt, startOfDay } from "@/lib/calendar";
import { memoized } from "@/lib/collections";
import type { DataSet } from "@/lib/paths";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { TeamRule } from "@/lib/usage/teams";
import { WORKSPACE } from "@/lib/usage/teams";
import { DATED } from "./selection";
import type { SettingsStore } from "./settings-store";
import type { UsageStore } from "./usage-store";

export interface Stores {
  usage: UsageStore;
  /** The ClickHouse database that holds the usage, which `backup` then leaves out. */
  usageDatabase?: string;
  settings: SettingsStore;
  /** A consistent copy in a new file, also while other processes write. */
  backup(file: string): Promise<void>;
  close(): void;
}

/** The stores with the prices and team rules in force: all that a report reads, or an action changes. */
export interface Ledger extends Stores {
  book: PriceBook;
  /** The team rules that apply to logs. The rules for the bill's workspaces are only in the settings. */
  teamRules: TeamRule[];
  /** This ledger shows only one reader's part of the spend, and refuses questions about the whole. */
  isLimited?: true;
}

const rulesForLogs = memoized((rules: TeamRule[]) => rules.filter(({ dimension }) => dimension !== WORKSPACE));

export type OpenLedger = (dataSet?: DataSet) => Promise<Ledger>;

export const ledgerOn = async (stores: Stores): Promise<Ledger> => ({
  ...stores,
  book: await stores.settings.priceBook(),
  teamRules: rulesForLogs(await stores.settings.listTeamRules()),
});

export const endOfToday = (tz: string, now = Date.now()) => startOfDay(addDays(dayAt(now, tz), 1), tz);

/** The first and last day with data, in a zone. What is dated after today is never the last day of the logs. */
export async function datedDays(
  { usage }: Ledger,
  tz: string,
  now?: number,
): Promise<{ from: string; to: string } | null> {
  const extent = await usage.datedExtent([DATED[0], endOfToday(tz, now)]);
  return extent && { from: dayAt(extent[0], tz), to: dayAt(extent[1] - 1, tz) };
}
