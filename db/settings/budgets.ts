import { eq } from "drizzle-orm";
import type { BudgetSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { budgets } from "./schema";

export function budgetSettings(connection: Connection): BudgetSettings {
  const { orm } = connection;
  return {
    listBudgets: async () => orm.select().from(budgets).orderBy(budgets.name).all(),
    saveBudget: (budget, formerName = budget.name) =>
      connection.write(() => {
        orm.delete(budgets).where(eq(budgets.name, formerName)).run();
        orm.insert(budgets).values(budget).run();
      }),
    removeBudget: (name) => connection.write(() => orm.delete(budgets).where(eq(budgets.name, name)).run().changes > 0),
  };
}
