import { PlanSaving } from "@/components/plans/plan-card";
import { Effect } from "@/components/plans/step";
import type { View } from "@/components/shell/view";
import { Link } from "@/components/ui/link";
import { cardTitle } from "@/lib/analysis/plans";

const ON_OVERVIEW = 3;

/** The plans' headline, and the first few of them. */
export async function TopPlans({ view }: { view: View }) {
  const { plans, recommendations, verdict, window } = await view.ask("recommendations");
  const first = plans
    .slice(0, ON_OVERVIEW)
    .map((plan) => ({ plan, steps: recommendations.filter((one) => one.plan === plan.id) }));
  return (
    <>
      <p>{verdict}</p>
      {plans.length > 0 && (
        <ol className="grid gap-3 lg:grid-cols-3">
          {first.map(({ plan, steps }, index) => (
            <li key={plan.id} className="min-w-0">
              <Link
                href={view.href(`/plans#plan-${plan.id}`)}
                className="flex h-full flex-col gap-1 rounded-lg border border-line p-3.5 wrap-anywhere hover:bg-well"
              >
                <span className="font-medium">
                  {index + 1}. {cardTitle(steps)}
                </span>
                <span className="mb-auto pb-1 text-[13px] text-muted">{plan.workload}</span>
                {steps[0] && steps[0].type !== "fault" && Number(plan.saving_usd) === 0 ? (
                  <span className="flex flex-col">
                    <Effect of={plan.fleet_step ?? steps[0]} window={window} />
                    <span className="text-[13px] text-muted">
                      {steps[0].is_guess ? "If it suits the work" : "A trade-off, to test first"}
                    </span>
                  </span>
                ) : (
                  <PlanSaving plan={plan} window={window} />
                )}
              </Link>
            </li>
          ))}
        </ol>
      )}
    </>
  );
}
