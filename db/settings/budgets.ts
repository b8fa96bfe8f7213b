import { and, eq } from "drizzle-orm";
import type { Alert, BudgetSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { budgetAlerts, budgets } from "./schema";
import { putSetting, readSetting } from "./values";

const isThat = ({ budget, month, threshold }: Alert) =>
  and(eq(budgetAlerts.budget, budget), eq(budgetAlerts.month, month), eq(budgetAlerts.threshold, threshold));

export function budgetSettings(connection: Connection): BudgetSettings {
  const { orm } = connection;
  const forgetAlerts = (name: string) => orm.delete(budgetAlerts).where(eq(budgetAlerts.budget, name)).run();
  return {
    listBudgets: async () => orm.select().from(budgets).orderBy(budgets.name).all(),
    saveBudget: (budget) =>
      connection.write(() => {
        const earlier = orm.select().from(budgets).where(eq(budgets.name, budget.name)).get();
        const saved = orm
          .insert(budgets)
          .values(budget)
          .onConflictDoUpdate({ target: budgets.name, set: budget })
          .returning()
          .get();
        // Other limits are other thresholds, so a changed budget may alert again.
        if (JSON.stringify(earlier) !== JSON.stringify(saved)) forgetAlerts(budget.name);
      }),
    removeBudget: (name) =>
      connection.write(() => {
        forgetAlerts(name);
        return orm.delete(budgets).where(eq(budgets.name, name)).run().changes > 0;
      }),
    async claimAlert(alert) {
      if (orm.select().from(budgetAlerts).where(isThat(alert)).get()) return false;
      return connection.write(() => orm.insert(budgetAlerts).values(alert).onConflictDoNothing().run().changes > 0);
    },
    releaseAlert: (alert) => connection.write(() => orm.delete(budgetAlerts).where(isThat(alert)).run()),
    readWebhook: async () => ({
      url: readSetting(connection, "webhook_url"),
      error: readSetting(connection, "webhook_error"),
    }),
    saveWebhook: (url) =>
      connection.write(() => {
        putSetting(connection, "webhook_url", url);
        putSetting(connection, "webhook_error", undefined);
      }),
    noteWebhookError: (error) => connection.write(() => putSetting(connection, "webhook_error", error)),
  };
}
