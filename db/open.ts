import { getOrCreate } from "@/lib/collections";
import { type DataSet, storePath } from "@/lib/paths";
import { type Ledger, ledgerOn, type Stores } from "@/lib/query/ledger";
import { type ClickHouseAddress, clickHouseAddress } from "./clickhouse/address";
import { Connection } from "./connection";
import { settingsOn } from "./settings";
import { sqliteUsage } from "./sqlite";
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
    const usage = remote?.usage ?? sqliteUsage(connection);
    await usage.catchUp(progressInTenths());
    return {
      usage,
      refuseIfMoved,
      usageDatabase: remote?.database.name,
      settings: settingsOn(connection),
      backup: (file) => connection.backup(file),
      eraseDeletedText: () => connection.eraseDeletedText(),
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
