import { budgetStatuses } from "@/lib/admin/budgets/status";
import { dataOptions } from "@/lib/query/query";
import { defineReport } from "./report";

export const budgets = defineReport({
  summary: "Each budget with this month's spend, forecast and truncation rate.",
  options: dataOptions,
  tables: ["budgets"],
  async run(ledger) {
    const statuses = await budgetStatuses(ledger);
    return {
      exceeded: statuses.some((budget) => budget.exceeded),
      may_exceed: statuses.some((budget) => budget.may_exceed),
      budgets: statuses,
    };
  },
});
