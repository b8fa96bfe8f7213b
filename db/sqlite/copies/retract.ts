import { keyOf, linkKeysOf } from "@/db/common/link-keys";
import type { Connection } from "@/db/connection";
import { deriveAllAgain } from "@/db/sqlite/derived/deriver";
import { dropUnusedLabels } from "@/db/sqlite/derived/interner";
import { retractScores } from "@/db/sqlite/scores";
import { copiesIn } from "./groups";
import { COPIES_OF_PASSES, defaultsFinder, isHeld } from "./holdings";
import { type Link, storeLinks } from "./linking";

/** Takes back all that only this import said, and its defaults. Call it inside a write transaction. */
export function retractImport(connection: Connection, importId: number) {
  connection.statement("delete from imports where id = ?").run(importId);
  retractScores(connection, importId);
  const passIds = JSON.stringify(
    connection.statement("select pass_id from import_passes where import_id = ?").pluck().all(importId),
  );
  const groupIds = connection
    .statement(`select distinct group_id from copies where id in (${COPIES_OF_PASSES}) order by 1`)
    .pluck()
    .all(passIds) as number[];
  // Read while the import still counts, since its defaults made links too.
  const defaults = connection
    .statement(
      "select distinct defaults ->> 'conversation' from import_passes where import_id = ? and defaults is not null",
    )
    .pluck()
    .all(importId);
  connection.statement("delete from import_passes where import_id = ?").run(importId);
  const unused =
    "select value from json_each(?) where value not in (select pass_id from import_passes where pass_id = value)";
  connection.statement(`delete from holdings where pass_id in (${unused})`).run(passIds);
  connection.statement(`delete from passes where id in (${unused})`).run(passIds);
  const namesGiven = defaults.filter((name) => typeof name === "string").map(keyOf);

  deriveAllAgain(connection, groupIds, (groupId) => dropUnheldCopies(connection, groupId, namesGiven));
  dropUnusedLabels(connection);
}

/** The copies that stay take over the links of those that go. */
function dropUnheldCopies(connection: Connection, groupId: number, namesGiven: number[]) {
  const copies = copiesIn(connection, groupId, defaultsFinder(connection));
  const gone = new Set(copies.filter(({ id }) => !isHeld(connection, id)));
  if (gone.size === 0) return;
  for (const copy of gone) {
    const { has, wants } = linkKeysOf(copy);
    connection.statement("delete from copies where id = ?").run(copy.id);
    for (const key of [...has, ...namesGiven])
      connection.statement("delete from links where key = ? and copy_id = ?").run(key, copy.id);
    for (const key of wants)
      connection.statement("delete from wanted_links where key = ? and copy_id = ?").run(key, copy.id);
  }
  const staying = copies.filter((one) => !gone.has(one)).map((copy) => ({ id: copy.id, ...linkKeysOf(copy) }));
  const linksIn = (side: "has" | "wants") => staying.flatMap((copy) => copy[side].map((key): Link => [key, copy.id]));
  storeLinks(connection, new Map(linksIn("has")), linksIn("wants"));
}
