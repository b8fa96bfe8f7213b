import { and, between, eq, inArray, not } from "drizzle-orm";
import type { BillSettings } from "@/lib/query/settings-store";
import { coversAll } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { billed, closedMonths } from "./schema";
import { putSetting, readSetting } from "./values";

export function billSettings(connection: Connection): BillSettings {
  const { orm } = connection;
  return {
    // Anthropic revises its figures, so a later report replaces each day that it covers.
    replaceBilled: (rows, quietDays) =>
      connection.write(() => {
        const days = [...new Set(rows.map((row) => row.day))];
        const workspaces = [...new Set(rows.map((row) => row.workspace))];
        const inWorkspaces = rows.some(coversAll)
          ? undefined
          : and(inArray(billed.workspace, workspaces), not(billed.fetched));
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
    listBilledMonths: async () =>
      connection.statement("select distinct substr(day, 1, 7) from billed").pluck().all() as string[],
    listWorkspaces: async () => connection.statement("select distinct workspace from billed").pluck().all() as string[],
    renameWorkspace: (name, newName) =>
      connection.write(() =>
        connection.statement("update or replace billed set workspace = ? where workspace = ?").run(newName, name),
      ),
    removeBilled: () => connection.write(() => orm.delete(billed).run().changes > 0),
    listSubscriptions: async () => JSON.parse(readSetting(connection, "subscriptions") ?? "[]"),
    saveSubscriptions: (all) => connection.write(() => putSetting(connection, "subscriptions", JSON.stringify(all))),
    listClosedMonths: async () =>
      orm
        .select()
        .from(closedMonths)
        .orderBy(closedMonths.month)
        .all()
        .map(({ body }) => body),
    saveClosedMonth: (body) =>
      connection.write(() =>
        orm
          .insert(closedMonths)
          .values({ month: body.month, body })
          .onConflictDoUpdate({ target: closedMonths.month, set: { body } })
          .run(),
      ),
    removeClosedMonth: (month) =>
      connection.write(() => orm.delete(closedMonths).where(eq(closedMonths.month, month)).run().changes > 0),
  };
}
