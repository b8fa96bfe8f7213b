import { and, eq } from "drizzle-orm";
import { budgetAlerts, budgets } from "./schema";
import { putSetting, readSetting } from "./settings";
import type { Store } from "./store";

export type Budget = typeof budgets.$inferSelect;
export type Alert = typeof budgetAlerts.$inferSelect;

export const listBudgets = async (store: Store): Promise<Budget[]> =>
  store.orm.select().from(budgets).orderBy(budgets.name).all();

const forgetAlerts = (store: Store, name: string) =>
  store.orm.delete(budgetAlerts).where(eq(budgetAlerts.budget, name)).run();

/** Other limits are other thresholds, so a changed budget may alert again. */
export function saveBudget(store: Store, budget: Budget) {
  return store.write(() => {
    const earlier = store.orm.select().from(budgets).where(eq(budgets.name, budget.name)).get();
    const saved = store.orm
      .insert(budgets)
      .values(budget)
      .onConflictDoUpdate({ target: budgets.name, set: budget })
      .returning()
      .get();
    if (JSON.stringify(earlier) !== JSON.stringify(saved)) forgetAlerts(store, budget.name);
  });
}

export function removeBudget(store: Store, name: string): Promise<boolean> {
  return store.write(() => {
    forgetAlerts(store, name);
    return store.orm.delete(budgets).where(eq(budgets.name, name)).run().changes > 0;
  });
}

const isThat = ({ budget, month, threshold }: Alert) =>
  and(eq(budgetAlerts.budget, budget), eq(budgetAlerts.month, month), eq(budgetAlerts.threshold, threshold));

/** True for the one process that is to send the alert. */
export async function claimAlert(store: Store, alert: Alert): Promise<boolean> {
  if (store.orm.select().from(budgetAlerts).where(isThat(alert)).get()) return false;
  return store.write(() => store.orm.insert(budgetAlerts).values(alert).onConflictDoNothing().run().changes > 0);
}

export const releaseAlert = (store: Store, alert: Alert) =>
  store.write(() => store.orm.delete(budgetAlerts).where(isThat(alert)).run());

export const readWebhook = async (store: Store) => ({
  url: readSetting(store, "webhook_url"),
  error: readSetting(store, "webhook_error"),
});

export function saveWebhook(store: Store, url: string | undefined) {
  return store.write(() => {
    putSetting(store, "webhook_url", url);
    putSetting(store, "webhook_error", undefined);
  });
}

export const noteWebhookError = (store: Store, error: string | undefined) =>
  store.write(() => putSetting(store, "webhook_error", error));
