import type { ReactNode } from "react";
import type { View } from "@/components/shell/view";
import { Link } from "@/components/ui/link";
import { cardTitle } from "@/lib/analysis/plans";
import type { Answer } from "@/lib/reports";
import { PlanSaving } from "./plan-card";
import { Effect, type ReplayWindow } from "./step";

const TILES = 3;

interface Tile {
  anchor: string;
  title: string;
  workload: string | undefined;
  saving: ReactNode;
}

const unsure = (of: Parameters<typeof Effect>[0]["of"], window: ReplayWindow, isGuess = false) => (
  <span className="flex flex-col">
    <Effect of={of} window={window} />
    <span className="text-[13px] text-muted">{isGuess ? "If it suits the work" : "A trade-off, to test first"}</span>
  </span>
);

/** What would move the bill most: any trade-off that outweighs all free wins, and then the first plans. */
export function LargestSavings({ view, answer }: { view: View; answer: Answer<"recommendations"> }) {
  const { plans, recommendations, leading_trade_offs: leading, window } = answer;
  const ofTradeOffs = leading.map(
    (one): Tile => ({
      anchor: one.id,
      title: one.title,
      workload: plans.find(({ id }) => id === one.plan)?.workload,
      saving: unsure(one, window),
    }),
  );
  const ofPlans = plans.slice(0, TILES + leading.length).flatMap((plan): Tile[] => {
    const steps = recommendations.filter((one) => one.plan === plan.id);
    const first = steps[0]?.type !== "fault" && Number(plan.saving_usd) === 0 && steps[0];
    if (first && leading.some((one) => one.plan === plan.id)) return [];
    const saving = first ? (
      unsure(plan.fleet_step ?? first, window, first.is_guess)
    ) : (
      <PlanSaving {...{ plan, window }} />
    );
    return [{ anchor: `plan-${plan.id}`, title: cardTitle(steps), workload: plan.workload, saving }];
  });
  return (
    <ol className="grid gap-3 lg:grid-cols-3">
      {[...ofTradeOffs, ...ofPlans].slice(0, TILES).map(({ anchor, title, workload, saving }, index) => (
        <li key={anchor} className="min-w-0">
          <Link
            href={view.href(`/plans#${anchor}`)}
            className="flex h-full flex-col gap-1 rounded-lg border border-line bg-card p-3.5 wrap-anywhere hover:bg-well"
          >
            <span className="font-medium">
              {index + 1}. {title}
            </span>
            <span className="mb-auto pb-1 text-[13px] text-muted">{workload}</span>
            {saving}
          </Link>
        </li>
      ))}
    </ol>
  );
}
