import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import type { Answer } from "@/lib/reports";
import {
  BESIDE_CODE,
  ChangeToCopy,
  Effect,
  Fault,
  FoldedStep,
  FreeWin,
  type ReplayWindow,
  ReportLink,
  SetAside,
  SimulatorLink,
  type Step,
} from "./step";

type Plan = Answer<"recommendations">["plans"][number];

interface Props {
  view: View;
  window: ReplayWindow;
  plan: Plan;
  steps: [Step, ...Step[]];
}

const FLEET_SHOWN = 20;

/** A card's sure saving or, for a fleet, that of its one step. */
export function PlanSaving({ plan, window }: Pick<Props, "plan" | "window">) {
  const { saving_usd: saving, monthly_saving_usd: monthly, fleet_step } = plan;
  if (Number(saving) === 0)
    return fleet_step ? <Effect of={fleet_step} window={window} /> : <span className="text-muted">No sure saving</span>;
  return (
    <span className="text-base text-good">
      <Effect
        window={window}
        of={{
          saving_low_usd: saving,
          saving_high_usd: saving,
          monthly_saving_low_usd: monthly,
          monthly_saving_high_usd: monthly,
        }}
      />
    </span>
  );
}

function FleetStep({ view, window, steps }: Props) {
  const [step] = steps;
  return (
    <div className={BESIDE_CODE}>
      <div className="flex min-w-0 flex-col gap-1 wrap-anywhere">
        <h3 className="font-semibold">{step.title}</h3>
        <p className="text-muted">
          {step.type === "trade_off" && "A trade-off, to test first. "}
          {step.risk}
        </p>
        <ul className="text-[13px]">
          {steps.slice(0, FLEET_SHOWN).map((one) => (
            <li
              key={one.id}
              id={one.id}
              className="flex scroll-mt-24 flex-wrap justify-between gap-x-4 border-t border-line py-1"
            >
              {one.workload}{" "}
              {one.scenario ? (
                <SimulatorLink view={view} step={one} />
              ) : (
                <ReportLink {...{ view, window }} step={one} withSaving />
              )}
            </li>
          ))}
          {steps.length > FLEET_SHOWN && (
            <li className="text-muted">The CSV has the other {steps.length - FLEET_SHOWN}.</li>
          )}
        </ul>
        <SetAside view={view} steps={steps} />
      </div>
      <ChangeToCopy step={step} />
    </div>
  );
}

function WorkloadSteps({ view, window, steps }: Props) {
  const ofType = (type: Step["type"], isGuess = false) =>
    steps.filter((step) => step.type === type && step.is_guess === isGuess);
  const wins = ofType("free_win");
  const folded = {
    "Worth checking: the logs cannot show whether this suits the work": ofType("free_win", true),
    "Trade-offs: these can change the answers, so test them first": ofType("trade_off"),
  };
  return (
    <>
      {ofType("fault").map((step) => (
        <Fault key={step.id} {...{ view, window, step }} />
      ))}
      {wins.map((step) => (
        <FreeWin key={step.id} {...{ view, window, step }} isAlone={wins.length === 1} />
      ))}
      {Object.entries(folded).map(
        ([heading, some]) =>
          some.length > 0 && (
            <div key={heading} className="-mb-2">
              <h3 className="pb-1.5 text-xs font-medium text-muted">{heading}</h3>
              {some.map((step) => (
                <FoldedStep key={step.id} {...{ view, window, step }} />
              ))}
            </div>
          ),
      )}
    </>
  );
}

export function PlanCard(props: Props) {
  const { plan } = props;
  return (
    <Card id={`plan-${plan.id}`} title={plan.team} about={plan.models} action={<PlanSaving {...props} />}>
      {plan.is_fleet ? <FleetStep {...props} /> : <WorkloadSteps {...props} />}
    </Card>
  );
}
