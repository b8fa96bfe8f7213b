import type { Database } from "better-sqlite3";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { LedgerError } from "@/lib/errors";
import { packageFile } from "@/lib/paths";

/**
 * The statements that this store still needs. Its `user_version` counts the migrations applied. Drizzle's own runner
 * reads its log before it takes the lock, so two processes starting together would both migrate.
 */
export function pendingStatements(sqlite: Database): string[] {
  const migrations = readMigrationFiles({ migrationsFolder: packageFile("db", "migrations") });
  const version = sqlite.pragma("user_version", { simple: true }) as number;
  if (version > migrations.length) {
    throw new LedgerError(
      "newer_store",
      `${sqlite.name} was written by a newer Advisor Ledger (format ${version}; this one reads up to ${migrations.length}). It was left untouched. Upgrade to open it.`,
    );
  }
  if (version === migrations.length) return [];
  return [
    ...migrations.slice(version).flatMap((migration) => migration.sql),
    `PRAGMA user_version = ${migrations.length}`,
  ];
}
