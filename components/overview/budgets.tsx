import type { ReactNode } from "react";
import { SplitBar } from "@/components/charts/split-bar";
import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { BUDGET_STATES, knownSpend } from "@/lib/admin/budgets/states";
import type { BudgetStatus } from "@/lib/admin/budgets/status";
import { costName, dollars, filterName, percent } from "@/lib/format";
import { gapList, openGaps } from "@/lib/query/spend";

interface Props {
  view: View;
  budgets: BudgetStatus[];
}

const State = ({ budget: { state } }: { budget: BudgetStatus }) => (
  <Badge tone={BUDGET_STATES[state].tone}>{BUDGET_STATES[state].name}</Badge>
);

const spendOf = (view: View, { filter, from, to, tz }: BudgetStatus) => view.href("/", { filter, from, to, tz });

const truncationOf = ({ truncation_rate, max_truncation_percent }: BudgetStatus) =>
  `${truncation_rate === null ? "Truncation" : `${percent(truncation_rate)} of advice cut off, against a`} ceiling of ${max_truncation_percent}%`;

/** The budgets that are passed, or may be, for the top of a page. They hold whatever period the page shows. */
export function PassedBudgets({ view, budgets }: Props) {
  const passed = budgets.filter((budget) => budget.exceeded || budget.may_exceed);
  return (
    passed.length > 0 && (
      <ul aria-label="Passed budgets" className="flex flex-col gap-1 notice">
        {passed.map((budget) => (
          <li key={budget.name}>
            <State budget={budget} /> <Link href={spendOf(view, budget)}>{budget.name}</Link>:{" "}
            {budget.state === "over_ceiling"
              ? truncationOf(budget)
              : `${dollars(budget.spent_usd)} of ${dollars(budget.monthly_usd)}`}{" "}
            this month{budget.state === "may_be_over" && `, apart from ${gapList(openGaps(budget))}`}.
          </li>
        ))}
      </ul>
    )
  );
}

export function Budgets({ view, budgets, controls }: Props & { controls?(budget: BudgetStatus): ReactNode }) {
  return (
    <Card
      title="Budgets this month"
      about="The forecast carries the month's pace so far to its end."
      csv={view.wholeCsv("/budgets", "budgets")}
    >
      <ul className="grid gap-x-10 gap-y-5 lg:grid-cols-2">
        {budgets.map((budget) => {
          const { name, monthly_usd, forecast_usd } = budget;
          const details = [
            budget.spent_usd !== "0" &&
              (forecast_usd === null ? "Too early to forecast" : `Forecast ${dollars(forecast_usd)}`),
            budget.max_truncation_percent !== null && truncationOf(budget),
            ...budget.filter.map(filterName),
          ];
          return (
            <li key={name} className="flex min-w-0 flex-col gap-1.5">
              <span className="flex flex-wrap items-baseline gap-x-3">
                <Link className="quiet-link max-w-full truncate font-medium" href={spendOf(view, budget)}>
                  {name}
                </Link>
                <State budget={budget} />
                <span className="ml-auto tabular-nums">
                  {costName(knownSpend(budget))}
                  {monthly_usd && <span className="text-muted"> of {dollars(monthly_usd)}</span>}
                </span>
              </span>
              {monthly_usd && (
                <SplitBar whole={monthly_usd} parts={{ [budget.over_spend ? "bad" : "first"]: budget.spent_usd }} />
              )}
              <span className="text-[13px] text-muted wrap-anywhere empty:hidden">
                {details.filter(Boolean).join(" · ")}
              </span>
              {budget.notes.map((note) => (
                <span key={note} className="text-[13px] text-warn">
                  {note}
                </span>
              ))}
              {controls?.(budget)}
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
