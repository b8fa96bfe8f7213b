import type { ReactNode } from "react";
import { SplitBar } from "@/components/charts/split-bar";
import { LimitEvents } from "@/components/settings/limit-events";
import { Reach } from "@/components/settings/reach";
import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { ACTION_NAMES, BUDGET_STATES, knownSpend } from "@/lib/admin/budgets/states";
import type { BudgetStatus } from "@/lib/admin/budgets/status";
import { costName, counted, dimensionName, dollars, filterName, percent } from "@/lib/format";
import { gapList, openGaps } from "@/lib/query/spend";

interface Props {
  view: View;
  budgets: BudgetStatus[];
}

const State = ({ budget: { state } }: { budget: BudgetStatus }) => (
  <Badge tone={BUDGET_STATES[state].tone}>{BUDGET_STATES[state].name}</Badge>
);

/** The spend that a budget's figure stands on: that of its month or its day, and of its costliest value. */
function spendOf(view: View, budget: BudgetStatus, period: "month" | "day") {
  const { each, tz, today } = budget;
  const value = period === "day" ? budget.costliest_today : budget.costliest;
  const filter = value
    ? [...budget.filter.filter((one) => !one.startsWith(`${each}=`)), `${each}=${value}`]
    : budget.filter;
  return view.href("/", {
    filter,
    tz,
    ...(period === "day" ? { from: today, to: today } : { from: budget.from, to: budget.to }),
  });
}

function Meter({ view, budget, period }: { view: View; budget: BudgetStatus; period: "month" | "day" }) {
  const isDay = period === "day";
  const [spent, limit] = isDay ? [budget.spent_today_usd, budget.daily_usd] : [knownSpend(budget), budget.monthly_usd];
  const [value, isOver] = isDay ? [budget.costliest_today, budget.over_daily] : [budget.costliest, budget.over_spend];
  return (
    <>
      <span className="flex items-baseline justify-between gap-x-3">
        <span className="truncate text-[13px] text-muted">
          {isDay ? "Today" : "This month"}
          {value && `, the costliest: ${value}`}
        </span>
        <Link className="quiet-link whitespace-nowrap tabular-nums" href={spendOf(view, budget, period)}>
          {costName(spent)}
          {limit && <span className="text-muted"> of {dollars(limit)}</span>}
        </Link>
      </span>
      {limit && <SplitBar whole={limit} parts={{ [isOver ? "bad" : "first"]: spent }} />}
    </>
  );
}

const truncationOf = ({ truncation_rate: rate, truncated_calls, max_truncation_percent }: BudgetStatus) =>
  `${rate === null ? "Truncation" : `${percent(rate)} of advice cut off (${counted(truncated_calls, "call")}), against a`} ceiling of ${max_truncation_percent}%`;

/** The budgets that are passed, or may be, for the top of a page. They hold whatever period the page shows. */
export function PassedBudgets({ view, budgets }: Props) {
  const passed = budgets.filter((budget) => budget.exceeded || budget.may_exceed);
  return (
    passed.length > 0 && (
      <ul aria-label="Passed budgets" className="flex flex-col gap-1 notice">
        {passed.map((budget) => (
          <li key={budget.name}>
            <State budget={budget} /> in{" "}
            <Link href={spendOf(view, budget, budget.state === "over_today" ? "day" : "month")}>{budget.name}</Link>:{" "}
            {budget.state === "over_ceiling"
              ? `this month, ${truncationOf(budget)}`
              : budget.state === "over_today"
                ? `${dollars(budget.spent_today_usd)} of ${dollars(budget.daily_usd)} today`
                : `${dollars(budget.spent_usd)} of ${dollars(budget.monthly_usd)} this month`}
            {budget.each && `, for its costliest ${dimensionName(budget.each)}`}
            {budget.state === "may_be_over" && `, apart from ${gapList(openGaps(budget))}`}.
          </li>
        ))}
      </ul>
    )
  );
}

export function Budgets({ view, budgets, controls }: Props & { controls?(budget: BudgetStatus): ReactNode }) {
  return (
    <Card
      title="Budgets"
      about="The forecast carries the month's pace so far to its end."
      csv={view.wholeCsv("/budgets", "budgets")}
    >
      <ul className="grid gap-x-10 gap-y-5 lg:grid-cols-2">
        {budgets.map((budget) => {
          const { name, monthly_usd, daily_usd, forecast_usd, each, on_limit, reach } = budget;
          const details = [
            each && `For each ${dimensionName(each)}`,
            on_limit !== "warn" && `At the limit: ${ACTION_NAMES[on_limit].toLowerCase()}`,
            budget.spent_usd !== "0" &&
              each !== "conversation" &&
              (monthly_usd || !daily_usd) &&
              (forecast_usd === null ? "Too early to forecast" : `Forecast ${dollars(forecast_usd)}`),
            budget.max_truncation_percent !== null && truncationOf(budget),
            ...budget.filter.map(filterName),
          ];
          return (
            <li key={name} className="flex min-w-0 flex-col gap-1.5">
              <div className="flex flex-wrap items-baseline gap-x-3">
                <h3 className="max-w-full truncate font-medium">{name}</h3>
                <State budget={budget} />
              </div>
              {(monthly_usd || !daily_usd) && <Meter {...{ view, budget }} period="month" />}
              {daily_usd && <Meter {...{ view, budget }} period="day" />}
              <span className="text-[13px] text-muted wrap-anywhere empty:hidden">
                {details.filter(Boolean).join(" · ")}
              </span>
              {budget.notes.map((note) => (
                <span key={note} className="text-[13px] text-warn">
                  {note}
                </span>
              ))}
              {reach && (
                <span className="text-[13px]">
                  <Reach {...reach} />
                </span>
              )}
              <LimitEvents view={view} events={budget.events} />
              {controls?.(budget)}
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
