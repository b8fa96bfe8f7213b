import { desc, eq, lt } from "drizzle-orm";
import type { AuditSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { audit } from "./schema";

export function auditSettings(connection: Connection): AuditSettings {
  const { orm } = connection;
  return {
    addAuditEntry: (entry) => connection.write(() => orm.insert(audit).values(entry).run()),
    listAuditEntries: async (page) =>
      orm
        .select()
        .from(audit)
        .where(lt(audit.id, page?.before ?? Number.MAX_SAFE_INTEGER))
        .orderBy(desc(audit.id))
        .limit(page?.limit ?? Number.MAX_SAFE_INTEGER)
        .all(),
    unnameAuditEntries: (entries) =>
      connection.write(() => {
        for (const { id, who, details } of entries)
          orm.update(audit).set({ who, details }).where(eq(audit.id, id)).run();
      }),
  };
}
