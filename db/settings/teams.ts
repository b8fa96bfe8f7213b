import { and, eq } from "drizzle-orm";
import type { TeamSettings } from "@/lib/query/settings-store";
import type { TeamRule } from "@/lib/usage/teams";
import type { Connection } from "../connection";
import { teamRules } from "./schema";
import { nextNumber, readSetting } from "./values";

export function teamSettings(connection: Connection): TeamSettings {
  const { orm } = connection;
  /** Every report asks for the rules, and a fleet has one for each person. */
  let known: { revision: string; rules: TeamRule[] } | undefined;
  const changing = <Result>(change: () => Result) =>
    connection.write(() => {
      nextNumber(connection, "revision");
      nextNumber(connection, "team_rules_revision");
      return change();
    });
  return {
    async listTeamRules() {
      const revision = readSetting(connection, "team_rules_revision") ?? "";
      if (known?.revision !== revision) {
        const rows = orm.select().from(teamRules).all();
        known = { revision, rules: rows.map(({ from_day, ...rule }) => ({ ...rule, from: from_day || null })) };
      }
      return known.rules;
    },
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
