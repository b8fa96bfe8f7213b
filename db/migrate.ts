import { crc32 } from "node:zlib";
import type { Database } from "better-sqlite3";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { LedgerError } from "@/lib/errors";
import { fileNameOf, folderNameOf, withoutPaths } from "@/lib/ingest/private-names";
import type { ImportSummary } from "@/lib/ingest/types";
import { packageFile } from "@/lib/paths";
import { bodyOf } from "@/lib/usage/record-body";

const allMigrations = () => readMigrationFiles({ migrationsFolder: packageFile("db", "migrations") });

/** A store's `user_version` is its format: the number of migrations applied. */
const formatOf = (sqlite: Database) => sqlite.pragma("user_version", { simple: true }) as number;

export function isMigrated(sqlite: Database): boolean {
  const [format, newest] = [formatOf(sqlite), allMigrations().length];
  if (format <= newest) return format === newest;
  throw new LedgerError(
    "newer_store",
    `${sqlite.name} was written by a newer Advisor Ledger (format ${format}; this one reads up to ${newest}). It was left untouched. Upgrade to open it.`,
  );
}

/** Call it under the write lock. Drizzle's own runner is not, so two processes starting together would both migrate. */
export function migrate(sqlite: Database) {
  if (isMigrated(sqlite)) return;
  for (const [name, convert] of Object.entries(FORMAT_1_FUNCTIONS))
    sqlite.function(name, (text) => (text === null ? null : convert(text as string)));
  const migrations = allMigrations();
  for (const migration of migrations.slice(formatOf(sqlite))) sqlite.exec(migration.sql.join(";\n"));
  sqlite.pragma(`user_version = ${migrations.length}`);
}

/** Format 1 did not note which paths were folders, but a log's name has an ending. */
const nameOfPath = (path: string) =>
  /^[^.].*\.\w+$|^standard input$/.test(fileNameOf(path)) ? fileNameOf(path) : folderNameOf(path);

/** What the migration from format 1 calls, which stored whole paths and quoted a log's keys. */
const FORMAT_1_FUNCTIONS: Record<string, (text: string) => string | number> = {
  body_of: (record: string) => bodyOf(JSON.parse(record)),
  checksum_of: (body) => crc32(body),
  file_name_of: fileNameOf,
  without_paths: withoutPaths,
  name_of_paths(name) {
    const [, paths = "", more = ""] = /^(.*?)( and \d+ more)?$/s.exec(name) ?? [];
    return [...new Set(paths.split(", ").map(nameOfPath))].join(", ") + more;
  },
  summary_without_paths(json) {
    const summary: ImportSummary = JSON.parse(json);
    return JSON.stringify({
      ...summary,
      responses_changed: 0,
      rejected: summary.rejected.map(({ file, line, reason }) => ({
        file: fileNameOf(file),
        line,
        reason: reason.replace(/^The response under ".*" is/s, "The response is"),
      })),
      notices: summary.notices.map((notice) => ({ ...notice, files: notice.files.map(fileNameOf) })),
    });
  },
};
