// What the ledger asks of a store. `npm run test:clickhouse` runs this on ClickHouse in place of SQLite.
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { clickHouseGroups } from "@/db/clickhouse/group-store";
import { databaseOf } from "@/db/clickhouse/open";
import { Connection } from "@/db/connection";
import { settingsOn } from "@/db/settings";
import { sqliteGroups } from "@/db/sqlite/group-store";
import { usageOn } from "@/lib/ledger";
import { olderThan } from "@/lib/ledger/pruning";
import { Writer } from "@/lib/ledger/write";
import { recordIn } from "@/lib/usage/record-body";
import { clickHouse, sql } from "./support/clickhouse";
import { testLedgerOn } from "./support/ledger";
import { advised, message, record, times } from "./support/logs";
import { memoryStore } from "./support/memory-store";
import { playRuns } from "./support/runs";
import { sandbox } from "./support/sandbox";
import { addScores } from "./support/scores";

async function onDatabase(connection) {
  if (!clickHouse) return sqliteGroups(connection);
  const database = await databaseOf(connection, clickHouse);
  await database.migrate();
  onTestFinished(() => sql(`drop database ${database.name} sync`).then(() => database.close()));
  return clickHouseGroups(database, async () => {});
}

const ALL = 1000;

describe.each([
  ["in memory", () => memoryStore(ALL)],
  [clickHouse ? "ClickHouse" : "SQLite", onDatabase],
])("%s", (_, open) => {
  /** Two imports, of conversations a and b on one day and c two days later, and one of scores. */
  async function filled() {
    const connection = await Connection.open(join(sandbox().folder, "ledger.db"));
    const [store, settings] = [await open(connection), settingsOn(connection)];
    const ledger = testLedgerOn({ settings, usage: usageOn({}, store, settings) });
    const turn = (id, conversation_id, minutes = id) => record(advised(id), minutes, { conversation_id });
    await ledger.add([turn(1, "a"), turn(2, "a"), turn(3, "b")], { defaults: { user: "giver" } });
    await ledger.add([turn(3, "b"), { ...turn(4, "c", 2880), tags: { team: "sought" } }]);
    await addScores(
      ledger,
      ["a", "nowhere"].map((conversation_id) => ({ conversation_id, passed: true })),
    );
    const ask = (method, ...args) => store.read((reader) => reader[method](...args));
    const groups = await ask("findGroups", {}, 0, ALL);
    return { store, ledger, ask, groups, writer: new Writer(store, settings) };
  }

  test("gives back groups whole, with their copies, where each was read, and what was derived", async () => {
    const { ask, groups } = await filled();
    const { copies, conversations } = await ask("loadGroups", [...groups, 999]);
    expect(
      copies.map(({ body, occurrences }) => [recordIn(body).id, occurrences.map(([, line]) => line)]).sort(),
    ).toEqual([
      ["msg_1", [1]],
      ["msg_2", [2]],
      ["msg_3", [3, 1]],
      ["msg_4", [2]],
    ]);
    const rows = conversations.map(({ name, records }) => [name, records().flatMap((one) => one.rows).length]);
    expect(rows.sort()).toEqual([
      ["a", 6],
      ["b", 3],
      ["c", 3],
    ]);
    expect(await ask("countCopies", [...groups, 999])).toEqual(new Map(groups.map((id, index) => [id, index ? 1 : 2])));
  });

  test("finds groups by text, read and age, in pages", async () => {
    const { ask, groups } = await filled();
    const [a, b, c] = groups;
    const [{ id }] = await ask("findReads", { importId: 2 });
    expect(await ask("findGroups", { text: "sought" }, 0, ALL)).toEqual([c]);
    expect(await ask("findGroups", { readIds: [id] }, 0, ALL)).toEqual([b, c]);
    expect(await ask("findGroups", { selection: olderThan(Date.UTC(2026, 10, 3)) }, 0, ALL)).toEqual([a, b]);
    expect(await ask("findGroups", {}, a, 1)).toEqual([b]);
  });

  test("finds a link that is had by one who has or wants it, and one that is wanted only by one who has it", async () => {
    const { ask, writer, groups } = await filled();
    const links = [
      [7, 0, groups[0]],
      [8, 1, groups[1]],
    ];
    await writer.write(({ changes }) => changes.links.push(...links));
    expect((await ask("findLinks", [7, 8], [])).sort()).toEqual(links);
    expect(await ask("findLinks", [], [7, 8])).toEqual([links[0]]);
  });

  test("lists imports newest first, and reads and scores by what they hold", async () => {
    const { ask, ledger } = await filled();
    const idsOf = async (filter) => (await ask("findImports", filter)).map(({ id }) => id);
    expect([await idsOf({}), await idsOf({ before: 3, limit: 1 }), await idsOf({ ids: [1] })]).toEqual([
      [3, 2, 1],
      [2],
      [1],
    ]);
    expect(await ask("findReads", { text: "giver" })).toMatchObject([{ importId: 1, defaults: { user: "giver" } }]);
    expect(await ask("findScores", { conversations: ["a"] })).toMatchObject([{ importId: 3, value: 1 }]);
    expect(await ask("countScores", 3, 0)).toEqual([2, 1]);
    const { id: importId } = await ledger.add(playRuns([{ sizes: [1, 2] }]).outputs[0]);
    const reads = await ask("findReads", { importId });
    expect(
      await ask(
        "countInReads",
        reads.map(({ id }) => id),
      ),
    ).toEqual([2, 1]);
  });

  test("stores a write whole or not at all, and lets one writer in at a time", async () => {
    const { store, writer, ask } = await filled();
    const lastId = () => store.read(async ({ state }) => state.lastId);
    const before = await lastId();
    const failing = writer.write((write) => {
      write.changes.droppedImports = [write.nextId(), 1];
      throw new Error("Given up.");
    });
    await expect(failing).rejects.toThrow("Given up.");
    const ids = await Promise.all(times(5, () => writer.write((write) => write.nextId())));
    expect([new Set(ids).size, await lastId(), (await ask("findImports", {})).length]).toEqual([5, before + 5, 3]);
  });

  test("moves copies when groups join, drops what is removed, and clears only what was derived", async () => {
    const { store, ledger, ask, groups } = await filled();
    await ledger.add([
      record(message(5), 5, { conversation_id: "a" }),
      record(advised(3), 3, { conversation_id: "a" }),
    ]);
    expect([...(await ask("countCopies", groups)).values()].sort()).toEqual([1, 5]);
    for (const id of [1, 3, 4]) await ledger.usage.retract(id);
    expect(await ask("findScores", {})).toEqual([]);
    await store.clearDerived(() => false);
    const left = async () => {
      const { copies, conversations } = await ask("loadGroups", await ask("findGroups", {}, 0, ALL));
      return [copies.length, conversations.length];
    };
    expect(await left()).toEqual([2, 2]);
    await store.clearDerived(() => true);
    expect(await left()).toEqual([2, 0]);
  });
});
