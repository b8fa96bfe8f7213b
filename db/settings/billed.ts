import { between, inArray } from "drizzle-orm";
import type { BillSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { billed } from "./schema";

export function billSettings(connection: Connection): BillSettings {
  const { orm } = connection;
  return {
    // Anthropic revises its figures, so a later report replaces each day that it covers.
    replaceBilledDays: (days, rows) =>
      connection.write(() => {
        orm.delete(billed).where(inArray(billed.day, days)).run();
        for (const row of rows) orm.insert(billed).values(row).run();
      }),
    listBilled: async (from = "0", to = "9") =>
      orm
        .select()
        .from(billed)
        .where(between(billed.day, from, to))
        .orderBy(billed.day)
        .all(),
    removeBilled: () => connection.write(() => orm.delete(billed).run().changes > 0),
  };
}
