import { and, asc, desc, eq, gt, gte, isNotNull, isNull, lt, max, or, sum } from "drizzle-orm";
import { DAY_MS } from "@/lib/calendar";
import type { BudgetSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { budgets, limitEvents as events, ownWebhooks } from "./schema";

const KEPT = { reports: 100_000, ms: 90 * DAY_MS };
const WITHOUT_ADVISOR_AT_ONCE = 10_000;

const eventsOf = (budget: string | null, since: number) =>
  and(budget === null ? isNull(events.budget) : eq(events.budget, budget), gte(events.last_at, since));
const webhookOf = (name: string) => and(eq(ownWebhooks.owner, "budget"), eq(ownWebhooks.name, name));

export function budgetSettings(connection: Connection): BudgetSettings {
  const { orm } = connection;
  return {
    listBudgets: async () => orm.select().from(budgets).orderBy(budgets.name).all(),
    saveBudget: (budget, formerName = budget.name) =>
      connection.write(() => {
        orm.delete(budgets).where(eq(budgets.name, formerName)).run();
        orm.insert(budgets).values(budget).run();
        orm.update(events).set({ budget: budget.name }).where(eq(events.budget, formerName)).run();
        orm.update(ownWebhooks).set({ name: budget.name }).where(webhookOf(formerName)).run();
      }),
    removeBudget: (name) =>
      connection.write(() => {
        orm.delete(events).where(eq(events.budget, name)).run();
        orm.delete(ownWebhooks).where(webhookOf(name)).run();
        return orm.delete(budgets).where(eq(budgets.name, name)).run().changes > 0;
      }),
    saveLimitEvents: (reported, token) =>
      connection.write(() => {
        // A serial that starts from the clock stays above every cursor, also after the latest events have gone.
        let serial = Math.max(
          Date.now() * 1000,
          orm
            .select({ last: max(events.serial) })
            .from(events)
            .get()?.last ?? 0,
        );
        for (const event of reported) {
          const row = { ...event, token, serial: ++serial };
          orm
            .insert(events)
            .values(row)
            .onConflictDoUpdate({ target: events.id, set: row, setWhere: eq(events.token, token) })
            .run();
        }
        const oldest = orm
          .select({ serial: events.serial })
          .from(events)
          .orderBy(desc(events.serial))
          .limit(1)
          .offset(KEPT.reports)
          .get();
        orm
          .delete(events)
          .where(lt(events.serial, Math.max(oldest?.serial ?? 0, (Date.now() - KEPT.ms) * 1000)))
          .run();
      }),
    listLimitEvents: async (budget, since, limit) =>
      orm.select().from(events).where(eventsOf(budget, since)).orderBy(desc(events.last_at)).limit(limit).all(),
    countLimitEvents: async (budget, since) =>
      orm
        .select({ outcome: events.outcome, requests: sum(events.requests).mapWith(Number) })
        .from(events)
        .where(eventsOf(budget, since))
        .groupBy(events.outcome)
        .all(),
    listWithoutAdvisor: async (token, afterSerial) =>
      orm
        .select()
        .from(events)
        .where(
          and(
            gt(events.serial, afterSerial),
            eq(events.token, token),
            eq(events.outcome, "withdrawn"),
            isNotNull(events.budget),
          ),
        )
        .orderBy(asc(events.serial))
        .limit(WITHOUT_ADVISOR_AT_ONCE)
        .all(),
    listNamingEvents: async () =>
      orm
        .select()
        .from(events)
        .where(or(isNotNull(events.conversation), isNotNull(events.value)))
        .all(),
    unnameLimitEvents: (ids) =>
      connection.write(() => {
        for (const id of ids)
          orm.update(events).set({ conversation: null, value: null }).where(eq(events.id, id)).run();
      }),
  };
}
