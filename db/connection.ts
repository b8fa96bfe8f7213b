import { accessSync, constants, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { type BetterSQLite3Database, drizzle } from "drizzle-orm/better-sqlite3";
import { getOrCreate } from "@/lib/collections";
import { describeError, LedgerError } from "@/lib/errors";
import { whenFree } from "./common/when-free";
import { isMigrated, migrate } from "./migrate";
import { putSetting, readSetting } from "./settings/values";

const READ_TIMEOUT_MS = 10_000;
const CACHE_KIB = 32 * 1024;

/** SQLite's own message names neither the folder nor a remedy. */
function prepareFolder(path: string) {
  const folder = dirname(path);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const needed of [folder, path].filter(existsSync)) accessSync(needed, constants.R_OK | constants.W_OK);
  } catch (error) {
    throw new LedgerError(
      "conflict",
      `The data folder ${folder} cannot be written (${(error as NodeJS.ErrnoException).code}). Give this user write access to it and its files, or name another in ADVISOR_LEDGER_DATA.`,
    );
  }
}

/** One SQLite file. Only the modules in db/ reach inside it. */
export class Connection {
  readonly orm: BetterSQLite3Database;
  private readonly statements = new Map<string, Database.Statement>();

  private constructor(readonly sqlite: Database.Database) {
    this.orm = drizzle(sqlite);
    // SQLite's own `lower` knows only ASCII.
    sqlite.function("lower_unicode", { deterministic: true }, (text) =>
      typeof text === "string" ? text.toLowerCase() : text,
    );
  }

  static async open(path: string): Promise<Connection> {
    if (path !== ":memory:") prepareFolder(path);
    const sqlite = new Database(path, { timeout: READ_TIMEOUT_MS });
    try {
      const isCurrent = isMigrated(sqlite);
      const store = new Connection(sqlite);
      await store.whenFree(() => sqlite.pragma("journal_mode = WAL"));
      sqlite.exec(`PRAGMA synchronous = FULL; PRAGMA cache_size = -${CACHE_KIB}; PRAGMA wal_autocheckpoint = 8000;
        PRAGMA journal_size_limit = 67108864`);
      if (!isCurrent) await store.write(() => migrate(sqlite));
      await store
        .eraseDeletedPaths()
        .catch((error) => console.error(`Deleted text is still in the store's file. ${describeError(error).message}`));
      return store;
    } catch (error) {
      sqlite.close();
      throw error;
    }
  }

  statement(sql: string): Database.Statement {
    return getOrCreate(this.statements, sql, () => this.sqlite.prepare(sql));
  }

  /** Runs on one snapshot, whatever other processes commit meanwhile. */
  read<Result>(work: () => Result): Result {
    return this.sqlite.transaction(work)();
  }

  /** All or nothing, and on disk when it resolves. */
  write<Result>(work: () => Result): Promise<Result> {
    return this.whenFree(() => this.sqlite.transaction(work).immediate());
  }

  /** As `read` and `write`, for work that awaits. It must await nothing but this connection, which it keeps to itself. */
  async transaction<Result>(mode: "deferred" | "immediate", work: () => Promise<Result>): Promise<Result> {
    await this.whenFree(() => this.sqlite.exec(`begin ${mode}`));
    try {
      const result = await work();
      this.sqlite.exec("commit");
      return result;
    } finally {
      if (this.sqlite.inTransaction) this.sqlite.exec("rollback");
    }
  }

  /** A consistent copy, also while other processes write. */
  async backup(path: string) {
    if (existsSync(path)) throw new LedgerError("conflict", `${path} exists already. Choose another name.`);
    if (!existsSync(dirname(path))) throw new LedgerError("not_found", `There is no folder ${dirname(path)}.`);
    // The backup holds the webhook's URL, so only its owner may read it. It gets its name only once it is whole.
    const partial = `${path}.partial`;
    writeFileSync(partial, "", { mode: 0o600 });
    try {
      this.sqlite.prepare("vacuum into ?").run(partial);
      renameSync(partial, path);
    } finally {
      rmSync(partial, { force: true });
    }
  }

  /** Deleted text stays in the file's free pages and its log until both are written afresh. */
  async eraseDeletedText() {
    try {
      await this.whenFree(() => this.sqlite.exec("vacuum"));
    } finally {
      // After a failure too, since the log that it leaves can fill the disk.
      await this.whenFree(() => {
        // A checkpoint that a reader holds up says so in its answer, and does not throw.
        if (this.sqlite.pragma("wal_checkpoint(truncate)", { simple: true }))
          throw new Database.SqliteError("The log is being read.", "SQLITE_BUSY");
      });
    }
  }

  /** A migration or a move notes that it deleted paths, so that the next process erases them if it was killed. */
  async eraseDeletedPaths() {
    if (!readSetting(this, "has_deleted_paths")) return;
    await this.eraseDeletedText();
    await this.write(() => putSetting(this, "has_deleted_paths", undefined));
  }

  close() {
    this.sqlite.close();
  }

  private whenFree<Result>(work: () => Result): Promise<Result> {
    return whenFree(() => {
      if (this.sqlite.inTransaction) throw new Database.SqliteError("This thread is in a transaction.", "SQLITE_BUSY");
      this.sqlite.pragma("busy_timeout = 0");
      try {
        return work();
      } finally {
        this.sqlite.pragma(`busy_timeout = ${READ_TIMEOUT_MS}`);
      }
    });
  }
}
