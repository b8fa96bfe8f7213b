import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { LedgerError } from "@/lib/errors";

const WRITE_TIMEOUT_MS = 15 * 60_000;
const SAY_WAITING_AFTER_MS = 2000;

/** Tries again while another writer holds a SQLite file. SQLite's own wait would block this thread. */
export async function whenFree<Result>(work: () => Result): Promise<Result> {
  const start = performance.now();
  for (let hasSaid = false; ; ) {
    try {
      return work();
    } catch (error) {
      const isBusy = error instanceof Database.SqliteError && error.code.startsWith("SQLITE_BUSY");
      if (!isBusy) throw error;
    }
    const waited = performance.now() - start;
    if (waited > WRITE_TIMEOUT_MS)
      throw new LedgerError("conflict", "Another process has held the store for 15 minutes. Stop it, and try again.");
    if (waited > SAY_WAITING_AFTER_MS && !hasSaid)
      console.error("Waiting for another process to finish writing to the store…");
    hasSaid ||= waited > SAY_WAITING_AFTER_MS;
    await sleep(2 + Math.random() * 8);
  }
}
