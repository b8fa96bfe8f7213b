import { getOrCreate } from "@/lib/collections";
import { describeError } from "@/lib/errors";
import { usageOn } from "@/lib/ledger";
import { type DataSet, storePath } from "@/lib/paths";
import { type Ledger, ledgerOn, type Stores } from "@/lib/query/ledger";
import { type ClickHouseAddress, clickHouseAddress } from "./clickhouse/address";
import { Connection } from "./connection";
import { settingsOn } from "./settings";
import { sqliteReader } from "./sqlite";
import { sqliteGroups } from "./sqlite/group-store";
import { refuseIfHandedOver } from "./sqlite/hand-over";

interface OpenStores extends Stores {
  /** A process that stays open during a move would otherwise show SQLite's emptied tables as no spend. */
  refuseIfMoved(): void;
}

/** Says nothing for a store that is done in one step. */
function progressInTenths() {
  let said = -1;
  return (share: number) => {
    const tenths = Math.floor(share * 10);
    if (tenths > said && (said >= 0 || share < 1))
      console.error(`Bringing the store up to date for this version: ${tenths * 10}%`);
    said = Math.max(said, tenths);
  };
}

/**
 * Opens and migrates the stores of one file, and brings them up to this version's rules and list prices. Given an
 * address, the file keeps only the settings.
 */
export async function openStoresAt(path: string, clickHouse?: ClickHouseAddress): Promise<OpenStores> {
  const connection = await Connection.open(path);
  try {
    const remote = clickHouse && (await (await import("./clickhouse/open")).openClickHouse(connection, clickHouse));
    const refuseIfMoved = remote ? () => {} : () => refuseIfHandedOver(connection);
    refuseIfMoved();
    const settings = settingsOn(connection);
    const usage = remote?.usage ?? usageOn(sqliteReader(connection), sqliteGroups(connection), settings);
    try {
      await usage.deriveIfOutdated(progressInTenths());
      // Work that cannot be finished, as on a full disk, must not keep anyone from the reports.
      await usage.catchUp().catch((error) => console.error(describeError(error).message));
    } catch (error) {
      // Settings, sign-in and the server's start must work while ClickHouse is away or refuses.
      if (!["unavailable", "store_refused"].includes(describeError(error).code)) throw error;
    }
    return {
      usage,
      refuseIfMoved,
      usageDatabase: remote?.database.name,
      settings,
      backup: (file) => connection.backup(file),
      close() {
        remote?.database.close();
        connection.close();
      },
    };
  } catch (error) {
    connection.close();
    throw error;
  }
}

const opened = new Map<DataSet, Promise<OpenStores>>();

/** This thread's connection to the real stores or the sample's, with the prices now in force. */
export async function openLedger(dataSet: DataSet = "ledger"): Promise<Ledger> {
  const clickHouse = dataSet === "ledger" ? clickHouseAddress() : undefined;
  const stores = await getOrCreate(opened, dataSet, () =>
    openStoresAt(storePath(dataSet), clickHouse).catch((error) => {
      opened.delete(dataSet);
      throw error;
    }),
  );
  stores.refuseIfMoved();
  return ledgerOn(stores);
}

export async function closeStores() {
  for (const stores of await Promise.allSettled(opened.values()))
    if (stores.status === "fulfilled") stores.value.close();
  opened.clear();
}
