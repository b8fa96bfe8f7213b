import { desc, eq, lt } from "drizzle-orm";
import type { ImportStatus } from "@/lib/ingest/types";
import type { Page, StoredImport } from "@/lib/query/usage-store";
import type { Connection } from "../connection";
import { imports } from "./schema";

type ImportRow = typeof imports.$inferSelect;

export const HEARTBEAT_MS = 5000;
const MISSED_HEARTBEATS = 12;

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

export function listImports(connection: Connection, { after, limit }: Page) {
  const rows = connection.orm
    .select()
    .from(imports)
    .where(lt(imports.id, after?.[0] ?? Number.MAX_SAFE_INTEGER))
    .orderBy(desc(imports.id))
    .limit(limit)
    .all();
  return rows.map((row) => ({ ...row, status: statusOf(row), cursor: [row.id] }));
}

export function findImport(connection: Connection, id: number): StoredImport | undefined {
  const row = connection.orm.select().from(imports).where(eq(imports.id, id)).get();
  return row && { ...row, status: statusOf(row) };
}
