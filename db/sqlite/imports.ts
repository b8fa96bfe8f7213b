import { desc, eq, lt } from "drizzle-orm";
import type { Connection } from "@/db/connection";
import { LedgerError } from "@/lib/errors";
import type { ImportStatus } from "@/lib/ingest/types";
import { BLOCK_WIDTHS } from "./buckets";
import { HEARTBEAT_MS } from "./import-writer";
import { Posting } from "./posting/posting";
import { importReadings, imports } from "./schema";

type ImportRow = typeof imports.$inferSelect;

const MISSED_HEARTBEATS = 12;
const SIGHTINGS_AT_ONCE = 5000;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A killed import could not say so itself. The heartbeat covers a process id that has been used again. */
function statusOf({ status, pid, heartbeat_at }: ImportRow): ImportStatus {
  if (status !== "running") return status;
  return isAlive(pid) && Date.now() - heartbeat_at < MISSED_HEARTBEATS * HEARTBEAT_MS ? "running" : "interrupted";
}

const described = (row: ImportRow) => ({ ...row, status: statusOf(row) });
export type StoredImport = ReturnType<typeof described>;

/** Newest first. */
export async function listImports(
  store: Connection,
  limit: number,
  beforeId = Number.MAX_SAFE_INTEGER,
): Promise<StoredImport[]> {
  return store.orm
    .select()
    .from(imports)
    .where(lt(imports.id, beforeId))
    .orderBy(desc(imports.id))
    .limit(limit)
    .all()
    .map(described);
}

export async function getImport(store: Connection, id: number): Promise<StoredImport> {
  const row = store.orm.select().from(imports).where(eq(imports.id, id)).get();
  if (!row) throw new LedgerError("not_found", `There is no import ${id}.`);
  return described(row);
}

/** Takes back all that only this import said, in one transaction. */
export async function removeImport(store: Connection, id: number) {
  if ((await getImport(store, id)).status === "running") {
    throw new LedgerError("conflict", `Import ${id} is still running. Stop it or let it finish, then remove it.`);
  }
  await store.write(() => {
    store.orm.delete(imports).where(eq(imports.id, id)).run();
    const unlinked = store.orm.delete(importReadings).where(eq(importReadings.import_id, id)).returning().all();
    const dropIfUnused = store.statement(
      "delete from readings where id = ? and not exists (select 1 from import_readings where reading_id = readings.id)",
    );
    let posting = new Posting(store);
    let room = SIGHTINGS_AT_ONCE;
    for (const { reading_id } of unlinked) {
      if (dropIfUnused.run(reading_id).changes === 0) continue;
      for (room -= posting.withdraw(reading_id, room); room === 0; room -= posting.withdraw(reading_id, room)) {
        posting.settle();
        posting = new Posting(store);
        room = SIGHTINGS_AT_ONCE;
      }
    }
    posting.settle();
    store.sqlite.exec(`delete from slices where id not in (select slice_id from totals where per_slice = 1 and width = ${BLOCK_WIDTHS[0]});
      delete from classes where id not in (select class_id from totals where per_slice = 0 and width = ${BLOCK_WIDTHS[0]})`);
  });
}
