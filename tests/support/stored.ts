import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { rowsAsText, sql } from "./clickhouse";
import { sandbox } from "./sandbox";

async function backupOf(ledger) {
  const file = join(sandbox().folder, "backup.db");
  await ledger.backup(file);
  return file;
}

/** Everything in a ledger's store, as text to search. */
export const storedText = async (ledger) =>
  readFileSync(await backupOf(ledger), "latin1") + (ledger.usageDatabase ? await rowsAsText(ledger.usageDatabase) : "");

export async function storedCopies(ledger) {
  if (ledger.usageDatabase) return Number(await sql(`select count() from ${ledger.usageDatabase}.copies final`));
  const sqlite = new Database(await backupOf(ledger));
  const count = sqlite.prepare("select count(*) from copies").pluck().get();
  sqlite.close();
  return count;
}
