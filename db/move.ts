import type { ClickHouseAddress } from "@/db/clickhouse/address";
import { databaseOf } from "@/db/clickhouse/open";
import { Connection } from "@/db/connection";
import { handOver, isHandedOver } from "@/db/sqlite/hand-over";
import { LedgerError } from "@/lib/errors";
import { usageOn } from "@/lib/ledger";
import { firstDifference } from "@/lib/ledger/agreement";
import { copyGroups, fingerprintOf } from "@/lib/ledger/move";
import { Writer } from "@/lib/ledger/write";
import { usageOnClickHouse } from "./clickhouse/open";
import { settingsOn } from "./settings";
import { sqliteReader } from "./sqlite";
import { groupReader } from "./sqlite/group-reader";
import { sqliteGroups } from "./sqlite/group-store";

/**
 * Takes the usage of a SQLite store to ClickHouse. SQLite gives it up only once both answer alike, so until then the
 * move can be killed, run again or left. Resolves to false where it had been done before.
 */
export async function moveToClickHouse(path: string, address: ClickHouseAddress, onProgress?: (share: number) => void) {
  const connection = await Connection.open(path);
  const database = await databaseOf(connection, address);
  try {
    const settings = settingsOn(connection);
    const groups = sqliteGroups(connection);
    const sqlite = usageOn(sqliteReader(connection), groups, settings);
    const source = new Writer(groups, settings);
    if (!isHandedOver(connection)) await sqlite.catchUp();
    const currentFingerprint = () => connection.read(() => fingerprintOf(groupReader(connection).state));
    const fingerprint = currentFingerprint();
    // Asked after the fingerprint is taken, so that it is never that of a store which another move has just emptied.
    if (isHandedOver(connection)) return false;
    function refuseIfChanged() {
      if (currentFingerprint() === fingerprint) return;
      throw new LedgerError(
        "conflict",
        "The store was written to during the move, and still has all its usage. Stop the server and all imports, then move again.",
      );
    }

    await database.discardMove(({ move }) => move?.source === fingerprint);
    const target = usageOnClickHouse(database, connection, () => database.migrate());
    await copyGroups(source, new Writer(target.groups, settings), fingerprint, (share) => {
      refuseIfChanged();
      onProgress?.(share);
    });
    const difference = await firstDifference(sqlite, target.usage);
    refuseIfChanged();
    if (difference) {
      await database.discardMove();
      throw new LedgerError("internal", `ClickHouse and SQLite differ on ${difference}, so the usage stays in SQLite.`);
    }
    await connection.write(() => {
      refuseIfChanged();
      handOver(connection);
    });
    await connection.eraseDeletedPaths();
    return true;
  } finally {
    database.close();
    connection.close();
  }
}
