import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import type { Answer } from "@/lib/reports";

type RuledOut = Answer<"recommendations">["ruled_out"][number];

/** The link leaves out the workload's models and the period, since the setup that was tried may lie outside both. */
export function ScoresOf({
  view,
  step,
}: {
  view: View;
  step: Pick<RuledOut, "quality_evidence" | "score_name" | "filter">;
}) {
  if (!step.quality_evidence) return null;
  const ofTeam = step.filter.filter((filter) => !/^(?:executor|advisor)_model=/.test(filter));
  return (
    <p>
      {step.quality_evidence}{" "}
      <Link href={view.href("/success", { filter: ofTeam, name: step.score_name, from: null, to: null })}>
        {step.score_name ? "See the scores" : "Add scores"}
      </Link>
    </p>
  );
}

export function RuledOutTradeOffs({ view, steps }: { view: View; steps: RuledOut[] }) {
  if (steps.length === 0) return null;
  return (
    <Card
      title="Ruled out by your scores"
      about="These trade-offs scored worse, so no plan offers them."
      csv={view.csv("/recommendations", "ruled_out")}
    >
      {steps.map((step) => (
        <div key={step.workload + step.kind} className="wrap-anywhere">
          <h3 className="font-semibold">
            {step.title.replace(/^Try /, "Running ")} <span className="font-normal text-muted">· {step.workload}</span>
          </h3>
          <ScoresOf view={view} step={step} />
        </div>
      ))}
    </Card>
  );
}
