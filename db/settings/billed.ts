import { and, between, inArray } from "drizzle-orm";
import type { BillSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { billed } from "./schema";

export function billSettings(connection: Connection): BillSettings {
  const { orm } = connection;
  return {
    // Anthropic revises its figures, so a later report replaces each day that it covers.
    replaceBilled: (rows, quietDays) =>
      connection.write(() => {
        const days = [...new Set(rows.map((row) => row.day))];
        const workspaces = [...new Set(rows.map((row) => row.workspace))];
        const inWorkspaces = workspaces.includes("") ? undefined : inArray(billed.workspace, workspaces);
        orm
          .delete(billed)
          .where(and(inArray(billed.day, days), inWorkspaces))
          .run();
        for (const row of [...rows, ...quietDays]) orm.insert(billed).values(row).onConflictDoNothing().run();
      }),
    listBilled: async (from = "0", to = "9") =>
      orm
        .select()
        .from(billed)
        .where(between(billed.day, from, to))
        .orderBy(billed.day)
        .all(),
    listWorkspaces: async () => connection.statement("select distinct workspace from billed").pluck().all() as string[],
    renameWorkspace: (name, newName) =>
      connection.write(() =>
        connection.statement("update or replace billed set workspace = ? where workspace = ?").run(newName, name),
      ),
    removeBilled: () => connection.write(() => orm.delete(billed).run().changes > 0),
  };
}
