import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { CaptionedCode } from "@/components/ui/code";
import { dollars } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { Fault, FreeWin, type Step, TradeOff } from "./step";

type Plan = Answer<"recommendations">["plans"][number];

export function PlanSaving({ plan }: { plan: Plan }) {
  if (Number(plan.saving_usd) === 0) return <span className="text-muted">No free saving</span>;
  return (
    <span className="text-base font-semibold text-good tabular-nums">
      Saves {plan.monthly_saving_usd ? `${dollars(plan.monthly_saving_usd)} a month` : dollars(plan.saving_usd)}
    </span>
  );
}

export function PlanCard({ view, plan, steps }: { view: View; plan: Plan; steps: Step[] }) {
  const ofType = (type: Step["type"]) => steps.filter((step) => step.type === type);
  const [wins, tradeOffs] = [ofType("free_win"), ofType("trade_off")];
  return (
    <Card id={`plan-${plan.id}`} title={plan.team} about={plan.models} action={<PlanSaving plan={plan} />}>
      {ofType("fault").map((step) => (
        <Fault key={step.id} view={view} step={step} />
      ))}
      {wins.length > 0 && (
        <div className="grid gap-x-8 gap-y-3 md:grid-cols-[3fr_2fr]">
          <ol className="flex min-w-0 flex-col gap-4">
            {wins.map((step) => (
              <FreeWin key={step.id} view={view} step={step} isAlone={wins.length === 1} />
            ))}
          </ol>
          <div className="flex min-w-0 flex-col gap-2">
            {plan.definition.map((part) => (
              <CaptionedCode key={part.where} caption={part.where} label={`${part.where}, for ${plan.workload}`}>
                {part.text}
              </CaptionedCode>
            ))}
          </div>
        </div>
      )}
      {tradeOffs.length > 0 && (
        <div className="-mb-2">
          <h3 className="pb-1.5 text-xs font-medium text-muted">
            {wins.length > 0 ? "Further trade-offs" : "Trade-offs"}: these can change the answers, so test them first
          </h3>
          {tradeOffs.map((step) => (
            <TradeOff key={step.id} view={view} step={step} />
          ))}
        </div>
      )}
    </Card>
  );
}
