import { ChevronRight } from "lucide-react";
import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import { periodOf } from "@/components/shell/periods";
import type { View } from "@/components/shell/view";
import { ResultBadge } from "@/components/success/parts";
import { ScoresOf } from "@/components/success/trade-offs";
import { Badge } from "@/components/ui/badge";
import { CaptionedCode } from "@/components/ui/code";
import { Link } from "@/components/ui/link";
import { effectOf } from "@/lib/analysis/plans";
import { counted } from "@/lib/format";
import type { Answer } from "@/lib/reports";

export type Step = Answer<"recommendations">["recommendations"][number];
export type ReplayWindow = Answer<"recommendations">["window"];

interface Props {
  view: View;
  window: ReplayWindow;
  step: Step;
}

/** The month's dollars, with the window's beside them. */
export function Effect({ of, window }: { of: Parameters<typeof effectOf>[0]; window: ReplayWindow }) {
  const effect = effectOf(of);
  if (!effect) return null;
  return (
    <span className="tabular-nums">
      <span className="font-semibold">{effect.headline}</span>{" "}
      <span className="text-[13px] font-normal whitespace-nowrap text-muted">
        {effect.isMonthly ? `(${effect.logged} in ${counted(Math.ceil(window.days), "day")})` : "in these logs"}
      </span>
    </span>
  );
}

export function SimulatorLink({ view, step }: Omit<Props, "window">) {
  if (!step.scenario) return null;
  const settings = Object.fromEntries(Object.entries(step.scenario).map(([name, to]) => [name, String(to)]));
  const href = view.href("/simulate", { workload: step.workload_id, ...settings, step: Object.keys(settings).at(-1) });
  return <Link href={href}>Simulate it: {effectOf(step)?.logged}</Link>;
}

export function SetAside({ view, steps }: { view: View; steps: Step[] }) {
  if (!view.canChange) return null;
  return (
    <details className="text-[13px] open:w-full">
      <summary className="w-fit list-none text-muted hover:text-link">Set aside…</summary>
      <ActionForm method="PUT" route="/set-aside" submit="Set aside">
        {steps.map(({ id }) => (
          <input key={id} type="hidden" name="id" value={id} />
        ))}
        <FormField label="Why" name="reason" maxLength={200} required />
      </ActionForm>
    </details>
  );
}

const EVIDENCE_PAGES = {
  context: { path: "/context", name: "What fills the prompts" },
  patterns: { path: "/advice/patterns#practice", name: "See the conversations" },
  cache: { path: "/cache", name: "See the misses" },
};

export function ReportLink({ view, window, step, withSaving }: Props & { withSaving?: true }) {
  if (!step.evidence_report) return null;
  const { path, name } = EVIDENCE_PAGES[step.evidence_report];
  return (
    <span>
      {withSaving && effectOf(step) && `Saves ${effectOf(step)?.logged}. `}
      <Link href={view.narrowed(path, step.evidence_filter, periodOf(window))}>{name}</Link>
    </span>
  );
}

function Evidence({ view, window, step }: Props) {
  const { simulator, evidence_outcome: outcome, evidence_error_code: error_code } = step;
  return (
    <div className="flex min-w-0 flex-col gap-1 wrap-anywhere">
      <p>{step.evidence}</p>
      <p className="text-muted">
        {step.type === "fault" && `${step.change} `}
        {step.risk}
      </p>
      <ScoresOf view={view} step={step} />
      <div className="flex flex-wrap gap-x-4 gap-y-1 text-[13px]">
        <SimulatorLink view={view} step={step} />
        {simulator === "cache" && <Link href={view.href("/cache", { recommendation: step.id })}>Why it missed</Link>}
        <ReportLink {...{ view, window, step }} />
        {(outcome || !(step.scenario || step.evidence_report)) && (
          <Link href={view.narrowed("/advice#calls", step.filter, { outcome, error_code, ...periodOf(window) })}>
            See the calls
          </Link>
        )}
        <SetAside view={view} steps={[step]} />
      </div>
    </div>
  );
}

export const ChangeToCopy = ({ step }: { step: Step }) => (
  <CaptionedCode caption={step.change_where} label={`the change: ${step.title}, for ${step.workload}`}>
    {step.change}
  </CaptionedCode>
);

export const BESIDE_CODE = "grid gap-x-8 gap-y-3 md:grid-cols-[3fr_2fr]";

export function Fault(props: Props) {
  return (
    <div id={props.step.id} className="flex scroll-mt-16 flex-col gap-1 rounded-lg bg-bad/5 p-3">
      <h3>
        <Badge tone="bad">{props.step.title}</Badge>
      </h3>
      <Evidence {...props} />
    </div>
  );
}

/** A lone free win's saving is its plan's, and is not said twice. */
export function FreeWin({ isAlone, ...props }: Props & { isAlone: boolean }) {
  const { step, window } = props;
  return (
    <div id={step.id} className="flex scroll-mt-24 flex-col gap-1">
      <div className="flex flex-wrap items-baseline justify-between gap-x-4">
        <h3 className="font-semibold">{step.title}</h3>
        {!isAlone && <Effect of={step} window={window} />}
      </div>
      <div className={BESIDE_CODE}>
        <Evidence {...props} />
        <ChangeToCopy step={step} />
      </div>
    </div>
  );
}

/** A step to check or test first, which is in no headline. */
export function FoldedStep(props: Props) {
  const { step, window } = props;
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
        <Effect of={step} window={window} />
      </summary>
      <div className={`${BESIDE_CODE} pb-3 pl-5`}>
        <Evidence {...props} />
        <ChangeToCopy step={step} />
      </div>
    </details>
  );
}
