import { and, eq } from "drizzle-orm";
import type { TeamSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { teamRules } from "./schema";
import { nextNumber } from "./values";

export function teamSettings(connection: Connection): TeamSettings {
  const { orm } = connection;
  const changing = <Result>(change: () => Result) =>
    connection.write(() => {
      nextNumber(connection, "revision");
      return change();
    });
  return {
    listTeamRules: async () =>
      orm
        .select()
        .from(teamRules)
        .all()
        .map(({ from_day, ...rule }) => ({ ...rule, from: from_day || null })),
    saveTeamRules: (rules) =>
      changing(() => {
        const target = [teamRules.dimension, teamRules.value, teamRules.from_day];
        for (const { from, ...rule } of rules) {
          const row = { ...rule, from_day: from ?? "" };
          orm.insert(teamRules).values(row).onConflictDoUpdate({ target, set: row }).run();
        }
      }),
    removeTeamRule: ({ dimension, value, from }) =>
      changing(() => {
        const isIt = and(
          eq(teamRules.dimension, dimension),
          eq(teamRules.value, value),
          eq(teamRules.from_day, from ?? ""),
        );
        return orm.delete(teamRules).where(isIt).run().changes > 0;
      }),
  };
}
