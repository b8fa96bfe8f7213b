import { randomBytes } from "node:crypto";
import { crc32 } from "node:zlib";
import { eq } from "drizzle-orm";
import { maskedImport } from "@/db/common/imports";
import type { Connection } from "@/db/connection";
import { putSetting, readSetting } from "@/db/settings/values";
import { deriveAllAgain } from "@/db/sqlite/derived/deriver";
import { dropUnusedLabels, storedDimensions } from "@/db/sqlite/derived/interner";
import { imports } from "@/db/sqlite/schema";
import { isSameData } from "@/lib/collections";
import { maskedBookmark } from "@/lib/ingest/private-names";
import type { Forgetting } from "@/lib/query/usage-store";
import { keepingIds } from "@/lib/usage/derive/identity";
import { Forgotten } from "@/lib/usage/forgotten";
import { bodyOf } from "@/lib/usage/record-body";
import { copiesIn } from "./groups";
import { COPIES_OF_PASSES, defaultsFinder } from "./holdings";

const known = new WeakMap<Connection, { count: number; forgotten: Forgotten }>();

/** All that has been forgotten so far. Read it in the transaction that stores what it masks. */
export function forgottenIn(connection: Connection): Forgotten {
  const count = connection.statement("select count(*) from forgotten").pluck().get() as number;
  const earlier = known.get(connection);
  if (earlier?.count === count) return earlier.forgotten;
  const entries = connection.statement("select dimension, marker from forgotten").all();
  const forgotten = new Forgotten(readSetting(connection, "salt") ?? "", entries as never[]);
  known.set(connection, { count, forgotten });
  return forgotten;
}

/** Takes a value out of all that the logs and imports said, and derives again. Call it inside a write transaction. */
export function forgetValue(connection: Connection, dimension: string, value: string): Forgetting {
  const salt = readSetting(connection, "salt") ?? randomBytes(32).toString("hex");
  const entry = { dimension, marker: new Forgotten(salt, []).markerOf(value) };
  putSetting(connection, "salt", salt);
  putSetting(connection, "has_forgotten_text", "yes");
  connection.statement("insert or ignore into forgotten values (:dimension, :marker)").run(entry);
  const forgotten = new Forgotten(salt, [entry]);

  const owners = "select owner_id from dimension_values where dimension = ? and value = ?";
  const wasLogged = connection
    .statement(`select 1 from usage_rows where names_id in (${owners})`)
    .get(dimension, value);
  const inJson = JSON.stringify(value).slice(1, -1);
  const withDefaults = connection
    .statement(`select pass_id from holdings where instr(defaults, :inJson)
      union select pass_id from import_passes where instr(defaults, :inJson)`)
    .pluck()
    .all({ inJson });
  const groupIds = connection
    .statement(`select distinct group_id from copies
      where group_id is not null and (instr(body, ?) or id in (${COPIES_OF_PASSES})) order by 1`)
    .pluck()
    .all(`"${inJson}"`, JSON.stringify(withDefaults)) as number[];

  rewriteImports(connection, forgotten, value, inJson);
  const defaultsOf = defaultsFinder(connection);
  const update = connection.statement("update copies set body = ?, checksum = ? where id = ?");
  deriveAllAgain(connection, groupIds, (groupId) => {
    const before = copiesIn(connection, groupId, defaultsOf);
    for (const [index, { id, record }] of keepingIds(before, (one) => forgotten.masked(one)).entries()) {
      if (record === before[index]?.record) continue;
      const body = bodyOf(record);
      update.run(body, crc32(body), id);
    }
  });
  dropUnusedLabels(connection);
  return { forgotten, wasLogged: wasLogged !== undefined, alsoIn: dimensionsHolding(connection, forgotten, value) };
}

/** Every text column that says how something was imported, and how a value leaves it. */
function rewriteImports(connection: Connection, forgotten: Forgotten, value: string, inJson: string) {
  function rewrite(table: string, column: string, sought: string, change: (text: string) => string | null) {
    const texts = connection.statement(`select distinct ${column} from ${table} where instr(${column}, ?)`);
    const changes = new Map((texts.pluck().all(sought) as string[]).map((text) => [text, change(text)]));
    connection.sqlite.function("changed", (text) => changes.get(text as string));
    connection.sqlite
      .prepare(`update ${table} set ${column} = changed(${column}) where instr(${column}, ?)`)
      .run(sought);
  }
  const asName = (table: string, column: string) => rewrite(table, column, value, (name) => forgotten.scrubbed(name));
  const asJson = (table: string, column: string, change: (parsed: never, forgotten: Forgotten) => object) =>
    rewrite(table, column, inJson, (json) => JSON.stringify(change(JSON.parse(json) as never, forgotten)));
  const masked = (defaults: object) => forgotten.masked(defaults);

  for (const row of connection.orm.select().from(imports).all()) {
    const clean = maskedImport(row, forgotten);
    if (!isSameData(clean, row)) connection.orm.update(imports).set(clean).where(eq(imports.id, row.id)).run();
  }
  asName("passes", "name");
  asName("holdings", "entry");
  asJson("import_passes", "defaults", masked);
  asJson("holdings", "defaults", masked);
  asJson("passes", "bookmark", maskedBookmark);
}

/** The other labels that have the same text in a value, such as a branch named after a person. */
function dimensionsHolding(connection: Connection, forgotten: Forgotten, value: string): string[] {
  const values = connection.statement(
    "select distinct value from dimension_values where dimension = ? and instr(value, ?)",
  );
  const names = connection.statement("select name from conversations where instr(name, ?)").pluck().all(value);
  const holdsIt = (texts: unknown[]) => (texts as string[]).some((text) => forgotten.scrubbed(text) !== text);
  return [
    ...storedDimensions(connection).filter((dimension) => holdsIt(values.pluck().all(dimension, value))),
    ...(holdsIt(names) ? ["conversation"] : []),
  ];
}
