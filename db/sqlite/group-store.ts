import { eq } from "drizzle-orm";
import type { Connection } from "@/db/connection";
import { nextNumber, putSetting } from "@/db/settings/values";
import type { Changes, GroupStore, Link, StoredCopy } from "@/lib/ledger/store";
import type { Written } from "./derived/conversation-writer";
import { ConversationWriter } from "./derived/conversation-writer";
import { dropUnusedLabels } from "./derived/interner";
import { isRankedAtCurrentPrices, rerankIfRepriced } from "./derived/ranks";
import { groupReader } from "./group-reader";
import { refuseIfHandedOver } from "./hand-over";
import { changeOccurrences } from "./occurrences";
import { RowBuffer } from "./row-buffer";
import { forgotten, imports } from "./schema";

export const DERIVED_TABLES =
  "links wanted_links kinds setups names dimension_values conversations timelines usage_rows calls totals".split(" ");

export function sqliteGroups(connection: Connection): GroupStore {
  return {
    copiesPerWrite: 4000,
    read: (work) => connection.transaction("deferred", () => work(groupReader(connection))),
    write: (work) =>
      connection.transaction("immediate", async () => {
        const changes = await work(groupReader(connection));
        if (changes) apply(connection, changes);
      }),
    clearDerived: (isWanted) =>
      connection.write(() => {
        if (!isWanted(groupReader(connection).state)) return;
        for (const table of DERIVED_TABLES) connection.sqlite.exec(`delete from ${table}`);
        putSetting(connection, "many_valued", undefined);
        // With no conversations there is nothing to sort, and those to come are ranked as they are written.
        rerankIfRepriced(connection);
      }),
    async sweep(erase) {
      await connection.write(() => {
        dropUnusedLabels(connection);
        for (const table of ["links", "wanted_links"])
          connection.sqlite.exec(
            `delete from ${table} where not exists (select 1 from copies where copies.group_id = ${table}.group_id)`,
          );
      });
      if (erase) await connection.eraseDeletedText();
    },
    async refresh() {
      if (!isRankedAtCurrentPrices(connection)) await connection.write(() => rerankIfRepriced(connection));
    },
  };
}

function apply(connection: Connection, changes: Changes) {
  refuseIfHandedOver(connection);
  const { orm } = connection;
  putSetting(connection, "ledger_state", JSON.stringify(changes.state));
  for (const entry of changes.forgotten) orm.insert(forgotten).values(entry).onConflictDoNothing().run();
  for (const id of changes.droppedImports) orm.delete(imports).where(eq(imports.id, id)).run();
  for (const row of changes.imports)
    orm.insert(imports).values(row).onConflictDoUpdate({ target: imports.id, set: row }).run();
  applyReads(connection, changes);
  applyCopies(connection, changes);
  applyLinks(connection, changes.links);
  applyScores(connection, changes);
  if (changes.conversations.length > 0) {
    const writer = new ConversationWriter(connection);
    // Those that go come first, since one that takes their place may have the same name.
    for (const { before, after } of changes.conversations) if (!after) writer.remove(before as Written);
    for (const { before, after } of changes.conversations)
      if (after) writer.write(after, before as Written | undefined);
    writer.flush();
  }
  if (changes.conversations.length + changes.scores.length + changes.droppedScores.length > 0)
    nextNumber(connection, "revision");
}

function applyReads(connection: Connection, { reads, droppedReads }: Changes) {
  for (const { id, importId } of droppedReads) {
    connection.statement("delete from import_passes where import_id = ? and pass_id = ?").run(importId, id);
    connection
      .statement(
        "delete from passes where id = ? and not exists (select 1 from import_passes where pass_id = passes.id)",
      )
      .run(id);
  }
  for (const { id, importId, rank, defaults, name, baseId, firstId, cacheKey, bookmark } of reads) {
    connection
      .statement(
        "insert or replace into passes (id, name, base_id, first_id, cache_key, bookmark) values (?, ?, ?, ?, ?, ?)",
      )
      .run(id, name, baseId ?? null, firstId, cacheKey ?? null, JSON.stringify(bookmark) ?? null);
    connection
      .statement("insert or replace into import_passes values (?, ?, ?, ?)")
      .run(importId, id, rank, JSON.stringify(defaults) ?? null);
  }
}

function applyCopies(connection: Connection, { copies }: Changes) {
  const added: StoredCopy[] = [];
  for (const { before, after } of copies) {
    if (!before) added.push(after as StoredCopy);
    else if (!after) connection.statement("delete from copies where id = ?").run(before.id);
    else if (before.groupId !== after.groupId || before.response !== after.response || before.body !== after.body)
      connection
        .statement("update copies set group_id = ?, response = ?, body = ? where id = ?")
        .run(after.groupId, after.response || null, after.body, after.id);
  }
  const rows = new RowBuffer(connection, "copies", ["id", "group_id", "response", "body"]);
  // In the order of their ids, which fills each page of the table.
  for (const { id, groupId, response, body } of added.sort((a, b) => a.id - b.id))
    rows.add(id, groupId, response || null, body);
  rows.flush();
  changeOccurrences(connection, copies);
}

function applyLinks(connection: Connection, links: Link[]) {
  const had = new RowBuffer(connection, "links", ["key", "group_id"], "do update set group_id = excluded.group_id");
  const wanted = new RowBuffer(connection, "wanted_links", ["key", "group_id"], "do nothing");
  for (const [key, isWanted, groupId] of links.sort((a, b) => a[0] - b[0])) (isWanted ? wanted : had).add(key, groupId);
  had.flush();
  wanted.flush();
}

function applyScores(connection: Connection, { scores, droppedScores }: Changes) {
  for (const { id } of droppedScores) connection.statement("delete from scores where id = ?").run(id);
  const insert = connection.statement(
    "insert or replace into scores (id, import_id, conversation, name, task, value) values (?, ?, ?, ?, ?, ?)",
  );
  for (const { id, importId, conversation, name, task, value } of scores)
    insert.run(id, importId, conversation, name, task ?? "", value);
}
