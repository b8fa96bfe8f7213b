import { dollars } from "@/lib/format";
import { forecastOf, monthAt } from "@/lib/query/forecast";
import { gapsIn } from "@/lib/query/gaps";
import type { Ledger } from "@/lib/query/ledger";
import { filters } from "@/lib/query/query";
import type { Budget } from "@/lib/query/settings-store";
import { loadSpend } from "@/lib/query/spend";
import { totalOf } from "@/lib/query/tally";
import { parseUsd, shareOf, usd } from "@/lib/usage/pricing/money";
import { BUDGET_STATES, type BudgetState } from "./states";

async function statusOf(ledger: Ledger, budget: Budget, now: number) {
  const { tz, monthly_usd, max_truncation_percent } = budget;
  const { from, to } = monthAt(now, tz);
  const filter = filters.parse(budget.filter);
  const month = await loadSpend(ledger, { from, to, tz, filter });
  const total = totalOf(month);
  const undatedSpend = await loadSpend(ledger, { tz, filter: [...filter, ...filters.parse("day=")] });
  const undated = totalOf(undatedSpend);
  const spent = parseUsd(total.cost_usd);
  const limit = monthly_usd === null ? null : parseUsd(monthly_usd);
  const forecast = forecastOf(spent, now, tz);
  const judged = total.advisor_calls - total.failed_calls - total.unanswered_calls - total.unknown_calls;
  const over_spend = limit !== null && spent > limit;
  const over_truncation =
    max_truncation_percent !== null && total.truncated_calls * 100 > max_truncation_percent * judged;
  const may_exceed = limit !== null && !over_spend && spent + parseUsd(undated.cost_usd) > limit;
  const forecast_over = limit !== null && forecast !== null && forecast > limit;
  const isEmpty = month.entries.length === 0;
  const lacksRate = max_truncation_percent !== null && judged === 0;
  const lacksCost =
    total.unpriced_responses + undated.unpriced_responses > 0 || (spent === 0n && total.unmetered_calls > 0);
  const holds: Record<BudgetState, boolean> = {
    over_budget: over_spend,
    over_ceiling: over_truncation,
    may_be_over: may_exceed,
    heading_over: forecast_over,
    matches_nothing: isEmpty && filter.length > 0 && (await loadSpend(ledger, { tz, filter })).entries.length === 0,
    no_spend: isEmpty,
    cannot_tell: lacksRate || (limit !== null && lacksCost),
    too_early: limit !== null && forecast === null,
    on_track: true,
  };
  const atLeast = undated.cost_usd === "0" ? "An unknown amount" : `At least ${dollars(undated.cost_usd)}`;
  const undatedAmount = undated.unpriced_responses > 0 ? atLeast : dollars(undated.cost_usd);
  const notes = [
    holds.matches_nothing && "No logged response has ever matched its filter.",
    lacksRate && !isEmpty && "It covers no advisor call with a known ending, so it has no truncation rate.",
    ...gapsIn(total).map(({ what, why }) => `${what}: ${why}`),
    undatedSpend.entries.length > 0 &&
      `${undatedAmount} of undated spend is not counted, and may belong to this month. Import it again with a time to settle it.`,
  ];
  return {
    ...budget,
    state: (Object.keys(BUDGET_STATES) as BudgetState[]).find((state) => holds[state]) as BudgetState,
    month: from.slice(0, 7),
    from,
    to,
    spent_usd: total.cost_usd,
    spent_share: limit === null ? null : shareOf(spent, limit),
    forecast_usd: forecast === null ? null : usd(forecast),
    forecast_over,
    truncation_rate: total.truncation_rate,
    unpriced_responses: total.unpriced_responses,
    unmetered_calls: total.unmetered_calls,
    unfinished_responses: total.unfinished_responses,
    undated_usd: undated.cost_usd,
    notes: notes.filter((note) => note !== false),
    may_exceed,
    over_spend,
    over_truncation,
    exceeded: over_spend || over_truncation,
  };
}

export type BudgetStatus = Awaited<ReturnType<typeof statusOf>>;

/** Each budget in its own zone's current month. */
export async function budgetStatuses(ledger: Ledger, now = Date.now()): Promise<BudgetStatus[]> {
  return Promise.all((await ledger.settings.listBudgets()).map((budget) => statusOf(ledger, budget, now)));
}
