import { SplitBar } from "@/components/charts/split-bar";
import { ActionButton } from "@/components/forms/action-button";
import type { View } from "@/components/shell/view";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import type { BudgetStatus } from "@/lib/admin/budgets/status";
import { counted, dollars, filterName, percent } from "@/lib/format";

function State({ budget }: { budget: BudgetStatus }) {
  if (budget.exceeded) return <Badge tone="bad">{budget.over_spend ? "Over budget" : "Too much truncation"}</Badge>;
  return budget.forecast_over ? <Badge tone="warn">Heading over</Badge> : <Badge tone="good">On track</Badge>;
}

export function Budgets({ view, budgets, isEditable }: { view: View; budgets: BudgetStatus[]; isEditable?: boolean }) {
  return (
    <Card
      title="Budgets this month"
      about="Each has its own filter and time zone. The forecast carries the month's pace so far to its end."
      csv={view.wholeCsv("/budgets", "budgets")}
    >
      <ul className="grid gap-x-10 gap-y-5 lg:grid-cols-2">
        {budgets.map((budget) => {
          const {
            name,
            filter,
            from,
            to,
            tz,
            spent_usd,
            monthly_usd,
            forecast_usd,
            max_truncation_percent,
            unpriced_responses,
            unmetered_calls,
          } = budget;
          const details = [
            forecast_usd === null ? "Too early to forecast" : `Forecast ${dollars(forecast_usd)}`,
            max_truncation_percent !== null &&
              `truncation ${percent(budget.truncation_rate)} against a ceiling of ${max_truncation_percent}%`,
            unpriced_responses > 0 && `without ${counted(unpriced_responses, "unpriced response")}`,
            unmetered_calls > 0 && `without ${counted(unmetered_calls, "unmetered call")}`,
            ...filter.map(filterName),
          ];
          return (
            <li key={name} className="flex min-w-0 flex-col gap-1.5">
              <span className="flex flex-wrap items-baseline gap-x-3">
                <Link
                  className="quiet-link max-w-full truncate font-medium"
                  href={view.href("/", { filter, from, to, tz })}
                >
                  {name}
                </Link>
                <State budget={budget} />
                <span className="ml-auto tabular-nums">
                  {dollars(spent_usd)}
                  {monthly_usd && <span className="text-muted"> of {dollars(monthly_usd)}</span>}
                </span>
              </span>
              {monthly_usd && (
                <SplitBar whole={monthly_usd} parts={{ [budget.over_spend ? "bad" : "first"]: spent_usd }} />
              )}
              <span className="flex justify-between gap-3 text-[13px] text-muted wrap-anywhere">
                {details.filter(Boolean).join(" · ")}
                {isEditable && (
                  <ActionButton
                    className="link shrink-0"
                    method="DELETE"
                    route="/budgets"
                    options={{ name }}
                    confirm={`Remove the budget "${name}"?`}
                  >
                    Remove
                  </ActionButton>
                )}
              </span>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
