import { desc, eq, lt } from "drizzle-orm";
import { withStatus } from "@/db/common/imports";
import type { Page, StoredImport } from "@/lib/query/usage-store";
import type { Connection } from "../connection";
import { imports } from "./schema";

export function listImports(connection: Connection, { after, limit }: Page) {
  const rows = connection.orm
    .select()
    .from(imports)
    .where(lt(imports.id, after?.[0] ?? Number.MAX_SAFE_INTEGER))
    .orderBy(desc(imports.id))
    .limit(limit)
    .all();
  return rows.map((row) => ({ ...withStatus(row), cursor: [row.id] }));
}

export function findImport(connection: Connection, id: number): StoredImport | undefined {
  const row = connection.orm.select().from(imports).where(eq(imports.id, id)).get();
  return row && withStatus(row);
}
