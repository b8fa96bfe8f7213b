import { Suspense } from "react";
import { LargestSavings } from "@/components/plans/largest";
import { OtherSteps } from "@/components/plans/other-steps";
import { PlanCard } from "@/components/plans/plan-card";
import { NothingSelected } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { periodOf } from "@/components/shell/periods";
import type { View } from "@/components/shell/view";
import { RuledOutTradeOffs } from "@/components/success/trade-offs";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Method, Verdict } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import { Table } from "@/components/ui/table";
import { LEAST_DAYS, WINDOW_DAYS, windowName } from "@/lib/analysis/plans";
import { groupBy } from "@/lib/collections";
import { counted, dollars, monthName, UNKNOWN } from "@/lib/format";

export const metadata = { title: "Plans" };

const CARDS_SHOWN = 20;
const ROWS_SHOWN = 50;

const REASONS = {
  nothing_to_change: "Nothing to change",
  too_few_calls: "Too few requests",
  cannot_judge: "Cannot judge: some of its cost is unknown",
};

/** Proof reads the whole history, so the plans do not wait for it. */
async function SavedSoFar({ view }: { view: View }) {
  const { changes, saving_usd, from, to } = await view.ask("changes");
  const { dated } = await view.ask("contents");
  return (
    <Stat
      label="Saved so far"
      value={changes.length > 0 ? dollars(saving_usd) : "None yet"}
      href={view.href("/compare#changes", from || to ? {} : { ...dated })}
    >
      {changes.length > 0
        ? `By ${counted(changes.length, "change")} of settings, `
        : "No change of settings was found "}
      {view.params.from || view.params.to ? "in this period" : "in all the logs"}
    </Stat>
  );
}

export default definePage({ path: "/plans", isScoped: true }, async (view) => {
  const result = await view.ask("recommendations");
  const {
    verdict,
    window,
    plans,
    saving_usd,
    monthly_saving_usd: monthly,
    without_recommendation: quiet,
    idle,
  } = result;
  if (plans.length + quiet.length + idle.length === 0 && !(await view.ask("spend")).total.responses)
    return <NothingSelected view={view} path="/plans" />;
  const steps = groupBy(result.recommendations, (step) => step.plan);
  const others = [
    ...plans.slice(CARDS_SHOWN).map((plan) => ({
      workload: plan.workload,
      state: Number(plan.monthly_saving_usd) ? `Saves ${dollars(plan.monthly_saving_usd)} a month` : "Has a plan",
      href: view.narrowed("/plans", plan.filter),
    })),
    ...quiet.map(({ workload, reason, workload_id, filter }) => ({
      workload,
      state: REASONS[reason],
      href:
        reason === "cannot_judge"
          ? view.narrowed("/", filter, periodOf(window))
          : view.href("/simulate", { workload: workload_id }),
    })),
    ...idle.map(({ workload, filter, from, to }) => ({
      workload,
      state: `Idle in the window. It last ran in ${monthName(from)}`,
      href: view.narrowed("/plans", filter, { from, to }),
    })),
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
      {result.leading_trade_offs.length > 0 && <LargestSavings view={view} answer={result} />}
      <Stats>
        <Suspense fallback={<Stat label="Saved so far" value="…" />}>
          <SavedSoFar view={view} />
        </Suspense>
        <Stat
          label={Number(monthly) ? "Still to save, a month" : "Still to save"}
          value={result.is_judged ? dollars(Number(monthly) ? monthly : saving_usd) : UNKNOWN}
        >
          {Number(monthly) ? `${dollars(saving_usd)} in` : "In"} {windowName(window)}
        </Stat>
      </Stats>
      {plans.slice(0, CARDS_SHOWN).map((plan) => {
        const own = steps.get(plan.id);
        return own && <PlanCard key={plan.id} {...{ view, window, plan }} steps={own} />;
      })}
      <RuledOutTradeOffs view={view} steps={result.ruled_out} />
      <OtherSteps view={view} steps={result.other_steps} />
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
                  <Link className="quiet-link wrap-anywhere" href={row.href}>
                    {row.workload}
                  </Link>
                ),
              },
              { head: "Plan", prose: (row) => row.state },
            ]}
          />
        </Card>
      )}
      <Method
        lines={[
          `A saving is what the window's requests cost, less what the same requests would have cost under the new setting. The window is the chosen period, or else the last ${WINDOW_DAYS} days of logs.`,
          `A month is the window's saving over its days, times 30. It needs traffic on ${LEAST_DAYS} days.`,
          "A workload is one team's or project's traffic on the same models. No request is in two workloads, and each free win is replayed on top of those before it, so they add up.",
          "Trade-offs overlap one another, so do not add them up. Logs show what they would cost, and only scores show how good the answers would be.",
        ]}
      />
    </>
  );
});
