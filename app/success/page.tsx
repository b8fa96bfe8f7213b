import { definePage } from "@/components/shell/page";
import type { View } from "@/components/shell/view";
import { ParamSelect } from "@/components/simulate/controls";
import { Arms } from "@/components/success/arms";
import { Comparisons } from "@/components/success/comparisons";
import { Experiment } from "@/components/success/experiment";
import { FrontierChart } from "@/components/success/frontier-chart";
import { WaysToScore } from "@/components/success/ways-to-score";
import { Card } from "@/components/ui/card";
import { CaptionedCode } from "@/components/ui/code";
import { Empty } from "@/components/ui/empty";
import { Link } from "@/components/ui/link";
import { Caveats, Method, Verdict } from "@/components/ui/prose";
import { count, dimensionName, sentenceCase } from "@/lib/format";
import { unmatchedNote } from "@/lib/ingest/summary";
import type { Answer } from "@/lib/reports";

export const metadata = { title: "Worth it" };

type Success = Answer<"success">;

const FINDINGS_SHOWN = 6;
const COMPARISONS_SHOWN = 45;

const METHOD = [
  "An arm is a setup as it was offered, whether or not it consulted: hard tasks consult more, which would otherwise count against the advisor. A conversation counts whole, in the arm that holds most of its cost.",
  "Cost per success is the whole cost of the scored conversations, failures included, divided by the sum of their scores.",
  "Intervals are at 95%: Wilson's for passes and failures, and Student's for grades.",
  "Two arms differ only where a test says so at 5%, after Holm's correction for all pairs. An interval is for its pair alone, so it can leave out zero while the test cannot tell. Arms that ran the same tasks are compared task by task.",
  "Teams that each ran an experiment of their own are not set against each other, and each has its own frontier.",
  "The frontier joins the arms that no other beats on both cost and success, as measured.",
];

async function Choices({ view, result }: { view: View; result: Success }) {
  const { dimensions } = await view.ask("filterValues");
  const offered = dimensions.map(({ dimension }) => dimension).filter((name) => name !== "role" && name !== "model");
  const arms = [...new Set([...offered, "month", result.by ?? "month"])];
  return (
    <div className="grid grid-cols-2 gap-3 sm:max-w-md">
      <ParamSelect
        param="by"
        label="Arms"
        choices={[["", "Setup"], ...arms.map((name): [string, string] => [name, sentenceCase(dimensionName(name))])]}
      />
      <ParamSelect
        param="name"
        label="Score"
        value={result.name ?? ""}
        choices={result.names.map(({ name }) => [name, name])}
      />
    </div>
  );
}

function Findings({ view, result }: { view: View; result: Success }) {
  const { findings, teams, by, name } = result;
  const isPlain = findings.length < 2;
  const [only] = findings;
  return (
    <>
      {isPlain ? (
        <div>
          {only && !by && <p className="text-muted wrap-anywhere">{only.arm}</p>}
          <Verdict>{result.verdict}</Verdict>
        </div>
      ) : (
        findings.slice(0, FINDINGS_SHOWN).map((finding) => (
          <div key={finding.arm}>
            <p className="text-muted wrap-anywhere">
              {[finding.teams.join(", "), finding.arm].filter(Boolean).join(" · ")}
            </p>
            <Verdict>{finding.text}</Verdict>
          </div>
        ))
      )}
      {teams.length > 1 && !by && (
        <p className="flex flex-wrap gap-x-3 text-muted">
          One team at a time:
          {teams.map(({ team, filter }) => (
            <Link key={team} href={view.narrowed("/success", filter, { name })}>
              {team}
            </Link>
          ))}
        </p>
      )}
    </>
  );
}

function MissingBaselines({ result: { missing_baselines: missing, teams } }: { result: Success }) {
  if (missing.length === 0) return null;
  return (
    <Card
      title={missing.length === 1 ? "A baseline is missing" : `${missing.length} baselines are missing`}
      about="Run the same tasks this way too, and score them."
    >
      <div className="grid gap-x-8 gap-y-4 md:grid-cols-2">
        {missing.map(({ baseline, team, why, where, request }) => (
          <div key={baseline + team} className="flex min-w-0 flex-col gap-1 wrap-anywhere">
            <h3 className="font-semibold">
              {baseline}
              {teams.length > 1 && `, for ${team}`}
            </h3>
            <p>{why}</p>
            <CaptionedCode caption={where} label={`the request for ${baseline}`}>
              {request}
            </CaptionedCode>
          </div>
        ))}
      </div>
    </Card>
  );
}

function Results({ view, result }: { view: View; result: Success }) {
  const { by, name, comparisons } = result;
  const csv = (table: string) => view.csv("/success", table, { by, name });
  const nameOf = (arm: string | null) => arm ?? `No ${dimensionName(by ?? "")}`;
  const arms = result.arms.map((arm, index) => ({
    ...arm,
    name: nameOf(arm.arm),
    number: index + 1,
    href: view.narrowed("/conversations", arm.filter),
  }));
  const drawn = arms.filter((arm) => arm.cost_per_task_usd !== null);
  return (
    <>
      <Findings view={view} result={result} />
      <Caveats
        lines={[...(result.unmatched_scores ? [unmatchedNote(result.unmatched_scores)] : []), ...result.cautions]}
      />
      <Card
        title="Success against cost"
        about="Higher and further left is better. Bars are 95% intervals."
        csv={csv("arms")}
      >
        <Choices view={view} result={result} />
        {drawn.length > 0 && <FrontierChart arms={drawn} />}
        <Arms arms={arms} />
      </Card>
      <MissingBaselines result={result} />
      {comparisons.length > 0 && (
        <Card
          title="Which arms differ?"
          about={`Each arm against the cheaper ones.${comparisons.length > COMPARISONS_SHOWN ? ` The CSV has all ${count(comparisons.length)} pairs.` : ""}`}
          csv={csv("comparisons")}
        >
          <Comparisons comparisons={comparisons.slice(0, COMPARISONS_SHOWN)} nameOf={nameOf} />
        </Card>
      )}
      <Method lines={METHOD} />
    </>
  );
}

function NoneScored({ view, result }: { view: View; result: Success }) {
  return (
    <Empty title={view.isNarrowed ? "No scores in this period and filter" : "No score matches a conversation"}>
      {result.unmatched_scores > 0 && <p>{unmatchedNote(result.unmatched_scores)}</p>}
      {view.isNarrowed || view.params.name ? (
        <Link className="button" href={view.href("/success", { from: null, to: null, filter: null })}>
          Show all scores
        </Link>
      ) : (
        <Link className="button" href={view.href("/imports")}>
          Import logs
        </Link>
      )}
    </Empty>
  );
}

export default definePage({ path: "/success", isScoped: true, worksWithoutData: true }, async (view) => {
  const result = await view.ask("success", { by: view.params.by, name: view.params.name });
  const hasScores = result.names.length > 0;
  return (
    <>
      {hasScores &&
        (result.arms.length > 0 ? <Results view={view} result={result} /> : <NoneScored view={view} result={result} />)}
      {!hasScores && <Experiment view={view} />}
      <WaysToScore view={view} isFirst={!hasScores} />
    </>
  );
});
