import { PlanSaving } from "@/components/plans/plan-card";
import { Effect } from "@/components/plans/step";
import type { View } from "@/components/shell/view";
import { Link } from "@/components/ui/link";
import { MONTH_DAYS } from "@/lib/analysis/recommend/workloads";
import { counted } from "@/lib/format";

const ON_OVERVIEW = 3;

/** The plans' headline, and the first few of them. */
export async function TopPlans({ view }: { view: View }) {
  const { plans, recommendations, verdict } = await view.ask("recommendations");
  const first = plans
    .slice(0, ON_OVERVIEW)
    .map((plan) => ({ plan, step: recommendations.find((one) => one.plan === plan.id) }));
  return (
    <>
      <p>{verdict}</p>
      {plans.length > 0 && (
        <ol className="grid gap-3 lg:grid-cols-3">
          {first.map(({ plan, step }, index) => (
            <li key={plan.id} className="min-w-0">
              <Link
                href={view.href(`/plans#plan-${plan.id}`)}
                className="flex h-full flex-col gap-1 rounded-lg border border-line p-3.5 wrap-anywhere hover:bg-well"
              >
                <span className="font-medium">
                  {index + 1}. {step?.title}
                </span>
                <span className="mb-auto pb-1 text-[13px] text-muted">{plan.workload}</span>
                {step?.type === "trade_off" ? (
                  <span className="flex flex-col">
                    <Effect step={step} />
                    <span className="text-[13px] text-muted">A trade-off, to test first</span>
                  </span>
                ) : (
                  <PlanSaving plan={plan} />
                )}
                {step?.days && step.days < MONTH_DAYS ? (
                  <span className="text-[13px] text-muted">At the pace of its last {counted(step.days, "day")}</span>
                ) : null}
              </Link>
            </li>
          ))}
        </ol>
      )}
    </>
  );
}
