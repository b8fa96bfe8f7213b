import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Link } from "@/components/ui/link";
import { effectOf } from "@/lib/analysis/recommend/effect";
import { describeError } from "@/lib/errors";
import { sentenceCase } from "@/lib/format";
import type { Answer } from "@/lib/reports";

type Recommendation = Answer<"recommendations">["recommendations"][number];

const ON_OVERVIEW = 3;

const SIMULATORS: [RegExp, string][] = [
  [/caching|ttl/, "/simulate/caching"],
  [/_cap$/, "/simulate/cap"],
  [/^set_(?:max_uses|conversation)/, "/simulate/uses"],
  [/^(?:cheaper_advisor|advisor_alone)/, "/simulate/models"],
];

function Effect({ of: recommendation }: { of: Recommendation }) {
  const effect = effectOf(recommendation);
  return (
    <span className="flex flex-wrap items-baseline gap-x-2">
      <span className={`font-semibold tabular-nums ${effect?.verb === "Saves" ? "text-good" : ""}`}>
        {effect ? `${effect.verb} ${effect.amount}` : "No saving to compute"}
      </span>
      <span className="text-[13px] text-muted">{sentenceCase(recommendation.confidence)} confidence</span>
    </span>
  );
}

export async function TopRecommendations({ view }: { view: View }) {
  const { recommendations, verdict } = await view.ask("recommendations").catch((error) => {
    // The rest of Overview does not depend on the replay.
    if (describeError(error).code !== "too_large") throw error;
    return { recommendations: [], verdict: describeError(error).message };
  });
  if (recommendations.length === 0) return <p className="text-muted">{verdict}</p>;
  return (
    <>
      <ol className="grid gap-3 lg:grid-cols-3">
        {recommendations.slice(0, ON_OVERVIEW).map((one, index) => (
          <li key={one.kind + one.filter} className="min-w-0">
            <Link
              href={view.href(`/simulate#change-${index + 1}`)}
              className="flex h-full flex-col gap-1 rounded-lg border border-line p-3.5 wrap-anywhere hover:bg-well"
            >
              <span className="font-medium">
                {index + 1}. {one.title}
              </span>
              <span className="mb-auto pb-1 text-[13px] text-muted">{one.workload}</span>
              <Effect of={one} />
            </Link>
          </li>
        ))}
      </ol>
      <p className="text-[13px] text-muted">Savings are for the period shown. They overlap, so do not add them up.</p>
    </>
  );
}

export function RecommendationCard({
  view,
  recommendation: one,
  rank,
}: {
  view: View;
  recommendation: Recommendation;
  rank: number;
}) {
  const simulator = SIMULATORS.find(([kinds]) => kinds.test(one.kind))?.[1];
  return (
    <Card id={`change-${rank}`} title={`${rank}. ${one.title}`} about={one.workload} action={<Effect of={one} />}>
      <div className="grid gap-x-8 gap-y-3 md:grid-cols-2">
        <div className="flex min-w-0 flex-col gap-2 wrap-anywhere">
          <p>{one.evidence}</p>
          <p className="text-muted">
            <b className="font-medium text-ink">Risk.</b> {one.risk}
          </p>
          <p className="flex gap-4">
            <Link href={view.narrowed("/advice#calls", one.filter, { outcome: one.evidence_outcome })}>
              See the calls
            </Link>
            {simulator && <Link href={view.narrowed(simulator, one.filter)}>Open the simulator</Link>}
          </p>
        </div>
        <div className="flex min-w-0 flex-col gap-1">
          <span className="text-xs text-muted">{one.change_where}</span>
          <Code label={`change ${rank}`}>{one.change}</Code>
        </div>
      </div>
    </Card>
  );
}
