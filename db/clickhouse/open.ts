import { randomBytes } from "node:crypto";
import { clickHouseReader } from "@/db/clickhouse";
import type { Connection } from "@/db/connection";
import { settingsOn } from "@/db/settings";
import { putSetting, readSetting } from "@/db/settings/values";
import { handOver, holdsUsage, isHandedOver } from "@/db/sqlite/hand-over";
import { LedgerError } from "@/lib/errors";
import { usageOn } from "@/lib/ledger";
import type { UsageStore } from "@/lib/query/usage-store";
import type { ClickHouseAddress } from "./address";
import { Database } from "./database";
import { clickHouseGroups } from "./group-store";
import { Inserts } from "./inserts";

/** The data folder's own database. Its name is drawn once, so that several folders can share a server. */
export async function databaseOf(settings: Connection, address: ClickHouseAddress): Promise<Database> {
  const stored = () => readSetting(settings, "clickhouse_database");
  const drawn = `advisor_ledger_${randomBytes(6).toString("hex")}`;
  if (!stored()) await settings.write(() => stored() ?? putSetting(settings, "clickhouse_database", drawn));
  return new Database(address, stored() as string, settings.sqlite.name);
}

/** The ledger on one database. `migrate` makes that ready, and is tried again at each call until it has worked. */
export function usageOnClickHouse(database: Database, settings: Connection, migrate: () => Promise<void>) {
  let migrating: Promise<void> | undefined;
  const ready = () =>
    (migrating ??= migrate().catch((error) => {
      migrating = undefined;
      throw error;
    }));
  const groups = clickHouseGroups(database, ready);
  const reader = clickHouseReader(database, settings, async () => {
    // Where ClickHouse was away when the stores were opened, its rows may still be another version's.
    await usage.deriveIfOutdated();
    return database.stateToRead();
  });
  async function sweep(erase: boolean) {
    await groups.sweep(erase);
    // Rules, budgets and tokens hold names too, and they lie in SQLite.
    if (erase) await settings.eraseDeletedText();
  }
  const usage: UsageStore = usageOn(reader, { ...groups, sweep }, settingsOn(settings));
  return { usage, groups };
}

/** From now on the database may hold what SQLite never had, so no later move may discard it. */
async function endMove(database: Database) {
  if (!(await database.state()).ledger.move) return;
  await database.writing((state) =>
    database.send(new Inserts({ ...state, ledger: { ...state.ledger, move: undefined } })),
  );
}

export async function openClickHouse(settings: Connection, address: ClickHouseAddress) {
  function refuseIfInSqlite() {
    if (!holdsUsage(settings)) return;
    throw new LedgerError(
      "conflict",
      "This data folder has its usage in SQLite. Run `advisor-ledger move` to take it to ClickHouse, or unset ADVISOR_LEDGER_CLICKHOUSE_URL.",
    );
  }
  refuseIfInSqlite();
  const database = await databaseOf(settings, address);

  async function migrate() {
    // This can run long after the opening, if ClickHouse was away.
    refuseIfInSqlite();
    // Creating a missing database afresh would show the spend as zero.
    if (isHandedOver(settings) && !(await database.findState())) {
      throw new LedgerError(
        "unavailable",
        `This data folder's usage is in the database ${database.name}, which ClickHouse at ${address.url.host} does not have. Check ADVISOR_LEDGER_CLICKHOUSE_URL, or restore the database.`,
      );
    }
    // A move can have been begun, and then all of SQLite's imports removed.
    if (!isHandedOver(settings)) await database.discardMove(({ move }) => !move);
    await database.migrate();
    if (isHandedOver(settings)) return endMove(database);
    await settings.write(() => {
      refuseIfInSqlite();
      handOver(settings);
    });
  }
  return { database, usage: usageOnClickHouse(database, settings, migrate).usage };
}
