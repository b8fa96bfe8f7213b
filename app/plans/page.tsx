import { PlanCard } from "@/components/plans/plan-card";
import { NothingSelected } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { RuledOutTradeOffs } from "@/components/success/trade-offs";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Method, Verdict } from "@/components/ui/prose";
import { Table } from "@/components/ui/table";
import { groupBy } from "@/lib/collections";
import { counted, dollars } from "@/lib/format";

export const metadata = { title: "Plans" };

const CARDS_SHOWN = 20;
const ROWS_SHOWN = 50;

const REASONS = { nothing_to_change: "Nothing to change", too_few_calls: "Too few requests" };

export default definePage({ path: "/plans", isScoped: true }, async (view) => {
  const {
    verdict,
    plans,
    recommendations,
    ruled_out,
    without_recommendation: quiet,
  } = await view.ask("recommendations");
  if (plans.length + quiet.length === 0 && !(await view.ask("spend")).total.responses)
    return <NothingSelected view={view} path="/plans" />;
  const steps = groupBy(recommendations, (step) => step.plan);
  const others = [
    ...plans.slice(CARDS_SHOWN).map((plan) => ({
      ...plan,
      state: Number(plan.monthly_saving_usd) ? `Saves ${dollars(plan.monthly_saving_usd)} a month` : "Has a plan",
    })),
    ...quiet.map((row) => ({ ...row, state: REASONS[row.reason] })),
  ];
  return (
    <>
      <div className="flex flex-wrap items-baseline justify-between gap-x-4">
        <Verdict>{verdict}</Verdict>
        {plans.length > 0 && (
          <a
            className="text-xs font-medium text-muted hover:text-link"
            download
            href={view.csv("/recommendations", "recommendations")}
          >
            All as CSV
          </a>
        )}
      </div>
      {plans.slice(0, CARDS_SHOWN).map((plan) => (
        <PlanCard key={plan.id} view={view} plan={plan} steps={steps.get(plan.id) ?? []} />
      ))}
      <RuledOutTradeOffs view={view} steps={ruled_out} />
      {others.length > 0 && (
        <Card
          title={plans.length > 0 ? "Other workloads" : "Workloads"}
          about={
            others.length > ROWS_SHOWN &&
            `The first ${ROWS_SHOWN} of ${counted(others.length, "workload")}. Add a filter to find another.`
          }
          csv={view.csv("/recommendations", "without_recommendation")}
        >
          <Table
            label="Other workloads"
            rows={others.slice(0, ROWS_SHOWN)}
            columns={[
              {
                head: "Workload",
                prose: (row) => (
                  <Link
                    className="quiet-link wrap-anywhere"
                    href={view.narrowed("reason" in row ? "/" : "/plans", row.filter)}
                  >
                    {row.workload}
                  </Link>
                ),
              },
              { head: "Plan", text: (row) => row.state },
            ]}
          />
        </Card>
      )}
      <Method
        lines={[
          "A workload is one team's or project's traffic on one executor and advisor. No request is in two workloads, so the plans add up.",
          "A plan starts from the settings that run today, and leaves out traffic under settings that have since been replaced.",
          "Each change is replayed on your own logs, on top of the changes before it. A month is 30 days at the pace of those logs.",
          "Trade-offs overlap one another, so do not add them up. Logs show what they would cost, and only scores show how good the answers would be.",
        ]}
      />
    </>
  );
});
