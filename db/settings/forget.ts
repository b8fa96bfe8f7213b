import { and, eq, sql } from "drizzle-orm";
import type { ForgettingSettings } from "@/lib/query/settings-store";
import { forgottenUnder, TEAM_TAG } from "@/lib/usage/dimensions";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { Connection } from "../connection";
import { budgets, deliveries, personSessions, teamRules, tokens } from "./schema";
import { nextNumber, putSetting } from "./values";

/** The new name for each of some unique names. Those that had the value in them may need a number. */
function renamer(names: string[], forgotten: Forgotten) {
  const taken = new Set(names);
  return (name: string) => {
    const scrubbed = forgotten.scrubbed(name);
    if (scrubbed === name) return name;
    let free = scrubbed;
    for (let number = 2; taken.has(free); number++) free = `${scrubbed} ${number}`;
    taken.add(free);
    return free;
  };
}

/** A rule follows its value to the marker, so that no month's statement changes. */
function forgetInRules({ orm }: Connection, dimension: string, value: string, forgotten: Forgotten): number {
  if (dimension === TEAM_TAG)
    return orm.update(teamRules).set({ team: null }).where(eq(teamRules.team, value)).run().changes;
  const isOfIt = and(eq(teamRules.dimension, dimension), eq(teamRules.value, value));
  const moved = orm.delete(teamRules).where(isOfIt).returning().all();
  const marked = { dimension: forgottenUnder(dimension), value: forgotten.markerOf(value) };
  for (const rule of moved)
    orm
      .insert(teamRules)
      .values({ ...rule, ...marked })
      .onConflictDoNothing()
      .run();
  return moved.length;
}

/** Returns the names that the person's tokens have now. They go on working, so that no sender loses data. */
function forgetInTokens({ orm }: Connection, person: string | undefined, forgotten: Forgotten): string[] {
  const all = orm.select().from(tokens).all();
  const rename = renamer(
    all.map(({ name }) => name),
    forgotten,
  );
  return all.flatMap(({ name, user, hash }) => {
    const changed = { name: rename(name), user: user === person ? null : user };
    orm.update(tokens).set(changed).where(eq(tokens.hash, hash)).run();
    return user === person ? changed.name : [];
  });
}

/** Returns how many were removed. Without its only filter on a dimension, a budget would cover everyone. */
function forgetInBudgets({ orm }: Connection, dimension: string, value: string, forgotten: Forgotten): number {
  const spellings = dimension === TEAM_TAG ? [TEAM_TAG, "team"] : [dimension];
  const dimensionsOf = (filter: string[]) => new Set(filter.map((one) => one.split("=", 1)[0]));
  const all = orm.select().from(budgets).all();
  const rename = renamer(
    all.map(({ name }) => name),
    forgotten,
  );
  let removed = 0;
  for (const budget of all) {
    const filter = budget.filter.filter((one) => !spellings.some((name) => one === `${name}=${value}`));
    const isIt = eq(budgets.name, budget.name);
    if (dimensionsOf(filter).size < dimensionsOf(budget.filter).size)
      removed += orm.delete(budgets).where(isIt).run().changes;
    else
      orm
        .update(budgets)
        .set({ name: rename(budget.name), filter })
        .where(isIt)
        .run();
  }
  return removed;
}

/** A message's key names what it was about. Keys are changed and not removed, so that nothing is sent twice. */
function forgetInDeliveries(connection: Connection, value: string, forgotten: Forgotten) {
  const rekey = connection.statement("update or replace deliveries set key = ? where key = ?");
  const escaped = JSON.stringify(value).slice(1, -1);
  for (const { key } of connection.orm.select().from(deliveries).all())
    if (key.includes(value) || key.includes(escaped))
      rekey.run(forgotten.scrubbed(key.replaceAll(escaped, () => value)), key);
}

export const forgettingSettings = (connection: Connection): ForgettingSettings => ({
  forget: (dimension, value, forgotten) =>
    connection.write(() => {
      const person = dimension === "user" ? value : undefined;
      if (person) connection.orm.delete(personSessions).where(sql`${personSessions.email} = lower(${person})`).run();
      forgetInDeliveries(connection, value, forgotten);
      putSetting(connection, "has_forgotten_text", "yes");
      nextNumber(connection, "revision");
      return {
        rules: forgetInRules(connection, dimension, value, forgotten),
        tokens: forgetInTokens(connection, person, forgotten),
        budgets: forgetInBudgets(connection, dimension, value, forgotten),
      };
    }),
});
