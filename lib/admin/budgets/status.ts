import { addDays, DAY_MS, dayAt, firstDayAfter, firstDayOf, startOfDay } from "@/lib/calendar";
import type { Ledger } from "@/lib/query/ledger";
import { filters } from "@/lib/query/query";
import type { Budget } from "@/lib/query/settings-store";
import { loadSpend } from "@/lib/query/spend";
import { totalOf } from "@/lib/query/tally";
import { divide, parseUsd, shareOf, usd } from "@/lib/usage/pricing/money";

/** Less of the month than this says too little of the rest. */
const FORECAST_FROM_MS = 2 * DAY_MS;

async function statusOf(ledger: Ledger, budget: Budget, now: number) {
  const { tz, monthly_usd, max_truncation_percent } = budget;
  const from = firstDayOf(dayAt(now, tz), "month");
  const next = firstDayAfter(from, "month");
  const total = totalOf(
    await loadSpend(ledger, { from, to: addDays(next, -1), tz, filter: filters.parse(budget.filter) }),
  );
  const spent = parseUsd(total.cost_usd);
  const limit = monthly_usd === null ? null : parseUsd(monthly_usd);
  const start = startOfDay(from, tz);
  const forecast =
    now - start < FORECAST_FROM_MS ? null : divide(spent * BigInt(startOfDay(next, tz) - start), now - start);
  const judged = total.advisor_calls - total.failed_calls - total.unanswered_calls - total.unknown_calls;
  const over_spend = limit !== null && spent > limit;
  const over_truncation =
    max_truncation_percent !== null && total.truncated_calls * 100 > max_truncation_percent * judged;
  return {
    ...budget,
    month: from.slice(0, 7),
    from,
    to: addDays(next, -1),
    spent_usd: total.cost_usd,
    spent_share: limit === null ? null : shareOf(spent, limit),
    forecast_usd: forecast === null ? null : usd(forecast),
    forecast_over: limit !== null && forecast !== null && forecast > limit,
    truncation_rate: total.truncation_rate,
    unpriced_responses: total.unpriced_responses,
    unmetered_calls: total.unmetered_calls,
    over_spend,
    over_truncation,
    exceeded: over_spend || over_truncation,
  };
}

export type BudgetStatus = Awaited<ReturnType<typeof statusOf>>;

/** Each budget in its own zone's current month. The forecast carries the month's pace so far to its end. */
export async function budgetStatuses(ledger: Ledger, now = Date.now()): Promise<BudgetStatus[]> {
  return Promise.all((await ledger.settings.listBudgets()).map((budget) => statusOf(ledger, budget, now)));
}
