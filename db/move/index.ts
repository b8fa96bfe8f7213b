import { clickHouseUsage } from "@/db/clickhouse";
import type { ClickHouseAddress } from "@/db/clickhouse/address";
import { Holders } from "@/db/clickhouse/copies/groups";
import { putPass } from "@/db/clickhouse/copies/passes";
import { settle } from "@/db/clickhouse/derived/deriver";
import { putImport } from "@/db/clickhouse/imports";
import { databaseOf } from "@/db/clickhouse/open";
import { putScore } from "@/db/clickhouse/scores";
import { writingTo } from "@/db/clickhouse/tasks";
import type { Write } from "@/db/clickhouse/write";
import { Connection } from "@/db/connection";
import { sqliteUsage } from "@/db/sqlite";
import { handOver, isHandedOver } from "@/db/sqlite/hand-over";
import { LedgerError } from "@/lib/errors";
import { firstDifference } from "./agreement";
import { Source } from "./source";

/**
 * Takes the usage of a SQLite store to ClickHouse. SQLite gives it up only once both answer alike, so until then the
 * move can be killed, run again or left. Resolves to false where it had been done before.
 */
export async function moveToClickHouse(path: string, address: ClickHouseAddress, onProgress?: (share: number) => void) {
  const connection = await Connection.open(path);
  const database = await databaseOf(connection, address);
  try {
    const sqlite = sqliteUsage(connection);
    await sqlite.catchUp();
    const source = new Source(connection);
    const { fingerprint } = source;
    // Asked after the fingerprint is taken, so that it is never that of a store which another move has just emptied.
    if (isHandedOver(connection)) return false;
    function refuseIfChanged() {
      if (source.fingerprint === fingerprint) return;
      throw new LedgerError(
        "conflict",
        "The store was written to during the move, and still has all its usage. Stop the server and all imports, then move again.",
      );
    }

    await database.discardMove(({ move }) => move?.source === fingerprint);
    await database.migrate();
    await writingTo(database, async (write) => {
      write.state.move ??= { after: 0, source: fingerprint };
      const { move } = write.state;
      if (move.after === 0) await copyAllButGroups(source, write);
      for (let next = source.groupsAfter(move.after); next.groups.length > 0; next = source.groupsAfter(move.after)) {
        refuseIfChanged();
        move.after = next.groups.at(-1)?.id as number;
        await settle(write, new Holders(database.server, await database.forgotten(write.state)), next.groups, next);
        await write.commit();
        onProgress?.(move.after / write.state.lastId);
      }
    });

    const difference = await firstDifference(
      sqlite,
      clickHouseUsage(database, connection, () => database.migrate()),
    );
    refuseIfChanged();
    if (difference) {
      await database.discardMove();
      throw new LedgerError("internal", `ClickHouse and SQLite differ on ${difference}, so the usage stays in SQLite.`);
    }
    await connection.write(() => {
      refuseIfChanged();
      handOver(connection);
    });
    await connection.eraseDeletedText();
    return true;
  } finally {
    database.close();
    connection.close();
  }
}

/** Each row takes the place of an equal one, so this can be done twice. */
async function copyAllButGroups(source: Source, write: Write) {
  const { forgotten, salt = write.state.salt, ...counters } = source.beginning;
  Object.assign(write.state, counters, { salt, forgottenCount: forgotten.length });
  for (const entry of forgotten) write.put("forgotten", entry);
  for (const row of source.imports()) putImport(write, row);
  await write.commit();
  for (const passes of source.passes()) {
    for (const pass of passes) putPass(write, pass);
    await write.commit();
  }
  for (const scores of source.scores()) {
    for (const [id, importId, score] of scores) putScore(write, importId, id, score);
    await write.commit();
  }
}
