import { budgetStatuses, limitEventsOf } from "@/lib/admin/budgets/status";
import { DAY_MS } from "@/lib/calendar";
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
      /** What the senders' own limits on conversations did in the last 28 days. */
      conversation_limits: await limitEventsOf(ledger, null, Date.now() - 28 * DAY_MS),
    };
  },
});
