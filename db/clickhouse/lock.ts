import Sqlite from "better-sqlite3";
import { whenFree } from "@/db/common/when-free";

/** Lets one thread of one process on this host write. The system frees a SQLite file's lock when its holder is killed. */
export class WriterLock {
  private readonly file: Sqlite.Database;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(path: string) {
    this.file = new Sqlite(path, { timeout: 0 });
  }

  hold<Result>(work: () => Promise<Result>): Promise<Result> {
    const held = this.queue.then(async () => {
      await whenFree(() => this.file.exec("begin immediate"));
      try {
        return await work();
      } finally {
        this.file.exec("rollback");
      }
    });
    this.queue = held.catch(() => {});
    return held;
  }

  get isHeld(): boolean {
    if (this.file.inTransaction) return true;
    try {
      this.file.exec("begin immediate; rollback");
      return false;
    } catch {
      return true;
    }
  }

  close() {
    this.file.close();
  }
}
