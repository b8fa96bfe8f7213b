import { PlanSaving } from "@/components/plans/plan-card";
import type { View } from "@/components/shell/view";
import { Link } from "@/components/ui/link";

const ON_OVERVIEW = 3;

/** The plans' headline, and the first few of them. */
export async function TopRecommendations({ view }: { view: View }) {
  const { plans, recommendations, verdict } = await view.ask("recommendations");
  return (
    <>
      <p>{verdict}</p>
      {plans.length > 0 && (
        <ol className="grid gap-3 lg:grid-cols-3">
          {plans.slice(0, ON_OVERVIEW).map((plan, index) => (
            <li key={plan.id} className="min-w-0">
              <Link
                href={view.href(`/plans#plan-${plan.id}`)}
                className="flex h-full flex-col gap-1 rounded-lg border border-line p-3.5 wrap-anywhere hover:bg-well"
              >
                <span className="font-medium">
                  {index + 1}. {recommendations.find((one) => one.plan === plan.id)?.title}
                </span>
                <span className="mb-auto pb-1 text-[13px] text-muted">{plan.workload}</span>
                <PlanSaving plan={plan} />
              </Link>
            </li>
          ))}
        </ol>
      )}
    </>
  );
}
