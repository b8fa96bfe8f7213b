import type { Notice } from "@/lib/admin/webhook/deliver";
import { dollars, percent } from "@/lib/format";
import type { Ledger } from "@/lib/query/ledger";
import { WARNING_SHARE } from "./states";
import { type BudgetStatus, budgetStatuses } from "./status";

/** Given a threshold and a month it is one alert's key, and given less the start of several. */
export const alertKey = (name: string, ...parts: string[]) => ["budget", JSON.stringify(name), ...parts].join(":");

function alertsOf(budget: BudgetStatus): Notice[] {
  const key = (threshold: string) => alertKey(budget.name, threshold, budget.month);
  const subject = `Budget "${budget.name}"${budget.filter.length ? ` (${budget.filter.join(", ")})` : ""}`;
  const spent = [
    `${dollars(budget.spent_usd)} of ${dollars(budget.monthly_usd)} spent in ${budget.month}.`,
    ...budget.notes,
  ].join(" ");
  const alerts: Notice[] = [];
  if (budget.over_spend) alerts.push({ key: key("over"), text: `${subject} is over its limit: ${spent}` });
  else if (budget.may_exceed)
    alerts.push({ key: key("maybe"), text: `${subject} may be over its limit: ${spent}`, unlessSent: key("over") });
  else if ((budget.spent_share ?? 0) >= WARNING_SHARE) {
    const text = `${subject} has reached ${percent(WARNING_SHARE)} of its limit: ${spent}`;
    alerts.push({ key: key("near"), text, unlessSent: key("over") });
  }
  if (budget.over_truncation) {
    const rate = `${percent(budget.truncation_rate)} of advice was cut off in ${budget.month}`;
    const text = `${subject}: ${rate}, above the ceiling of ${budget.max_truncation_percent}%.`;
    alerts.push({ key: key("truncation"), text });
  }
  return alerts;
}

export const budgetAlerts = async (ledger: Ledger, now: number) =>
  (await budgetStatuses(ledger, now)).flatMap(alertsOf);
