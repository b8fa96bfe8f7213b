import { ChevronRight } from "lucide-react";
import type { View } from "@/components/shell/view";
import { ResultBadge } from "@/components/success/parts";
import { ScoresOf } from "@/components/success/trade-offs";
import { Badge } from "@/components/ui/badge";
import { CaptionedCode } from "@/components/ui/code";
import { Link } from "@/components/ui/link";
import { effectOf } from "@/lib/analysis/recommend/effect";
import { dayAt } from "@/lib/calendar";
import type { Answer } from "@/lib/reports";

export type Step = Answer<"recommendations">["recommendations"][number];

const SIMULATORS = {
  cache: "/cache",
  caching: "/simulate/caching",
  cap: "/simulate/cap",
  uses: "/simulate/uses",
  models: "/simulate/models",
};

export function Effect({ step }: { step: Step }) {
  const effect = effectOf(step);
  return effect && <span className="font-medium tabular-nums">{effect.headline}</span>;
}

function Evidence({ view, step }: { view: View; step: Step }) {
  const { simulator, simulator_options, since, evidence_outcome: outcome } = step;
  const effect = effectOf(step);
  const settings = Object.fromEntries(Object.entries(simulator_options ?? {}).map(([name, to]) => [name, String(to)]));
  const period = since ? { from: dayAt(Date.parse(since), view.tz) } : {};
  return (
    <div className="flex min-w-0 flex-col gap-1 wrap-anywhere">
      <p>{step.evidence}</p>
      <p className="text-muted">
        {step.type === "fault" && `${step.change} `}
        {step.risk}
      </p>
      <ScoresOf view={view} step={step} />
      <p className="flex flex-wrap gap-x-4 text-[13px]">
        {simulator ? (
          <Link href={view.href(SIMULATORS[simulator], { recommendation: step.id, ...settings })}>
            {effect ? `See the replay: ${effect.logged}` : "See the replay"}
          </Link>
        ) : (
          effect && <span className="text-muted">That is {effect.logged}.</span>
        )}
        {(outcome || !simulator) && (
          <Link href={view.narrowed("/advice#calls", step.filter, { outcome, ...period })}>See the calls</Link>
        )}
      </p>
    </div>
  );
}

export function Fault({ view, step }: { view: View; step: Step }) {
  return (
    <div id={step.id} className="flex scroll-mt-16 flex-col gap-1 rounded-lg bg-bad/5 p-3">
      <h3>
        <Badge tone="bad">{step.title}</Badge>
      </h3>
      <Evidence view={view} step={step} />
    </div>
  );
}

/** A lone free win's saving is its plan's, and is not said twice. */
export function FreeWin({ view, step, isAlone }: { view: View; step: Step; isAlone: boolean }) {
  return (
    <li id={step.id} className="flex scroll-mt-24 flex-col gap-1">
      <div className="flex flex-wrap items-baseline justify-between gap-x-4">
        <h3 className="font-semibold">{step.title}</h3>
        {!isAlone && <Effect step={step} />}
      </div>
      <Evidence view={view} step={step} />
    </li>
  );
}

export function TradeOff({ view, step }: { view: View; step: Step }) {
  return (
    <details id={step.id} className="group scroll-mt-24 border-t border-line">
      <summary className="flex list-none flex-wrap items-baseline gap-x-4 py-2 hover:text-link">
        <span className="mr-auto wrap-anywhere">
          <ChevronRight aria-hidden className="mr-1 inline size-4 align-[-3px] text-muted group-open:rotate-90" />
          {step.title}
        </span>
        {step.quality && (
          <span className="text-[13px]">
            <ResultBadge of={step.quality} />
          </span>
        )}
        <Effect step={step} />
      </summary>
      <div className="grid gap-x-8 gap-y-3 pb-3 pl-5 md:grid-cols-[3fr_2fr]">
        <Evidence view={view} step={step} />
        <CaptionedCode caption={step.change_where} label={`the change: ${step.title}`}>
          {step.change}
        </CaptionedCode>
      </div>
    </details>
  );
}
