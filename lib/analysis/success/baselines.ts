import type { Owner } from "@/lib/analysis/replay";
import { modelName } from "@/lib/format";
import type { Source } from "@/lib/usage/row";
import type { ToolSettings } from "@/lib/usage/tool-definition";
import { toolDefinition } from "@/lib/usage/tool-definition";
import { type Offer, offerName } from "./attempt";

/** A setup that has scores, whichever arms its conversations went to. */
export interface ScoredSetup {
  offer: Offer;
  /** One that ran it. */
  owner: Owner;
  consulted: boolean;
}

/** Haiku 4.5 has no effort setting, and refuses a request that gives one. */
const takesEffort = (model: string) => !model.startsWith("claude-haiku-4");

function howToRun(source: Source, model: string, effort: string | null) {
  if (source === "claude_code") {
    const text = [`/model ${model}`, ...(effort ? [`/effort ${effort}`] : []), "/advisor off"].join("\n");
    return { where: "In Claude Code", request: text };
  }
  return source === "api"
    ? {
        where: "The request, with the advisor removed from its tools",
        request: JSON.stringify({ model, output_config: effort ? { effort } : undefined }, null, 2),
      }
    : { where: "The agent, without its advisor", request: JSON.stringify({ model }, null, 2) };
}

/** A pair, and the two baselines that it has to beat. */
export function armsToRun(source: Source, executor: string, tool: ToolSettings) {
  const pair =
    source === "claude_code"
      ? { where: "In Claude Code", request: `/model ${executor}\n/advisor ${tool.model}` }
      : {
          where: "The request, as it was logged",
          request: JSON.stringify({ model: executor, tools: [JSON.parse(toolDefinition(tool))] }, null, 2),
        };
  const effort = takesEffort(tool.model) ? "low" : null;
  return [pair, howToRun(source, executor, null), { ...howToRun(source, tool.model, effort), effort }] as const;
}

/** What a pair has to beat and has not been run against: its executor alone, and its advisor's model at low effort. */
function missingAmong(setups: ScoredSetup[]) {
  const singles = setups.filter(({ offer, consulted }) => !offer.advisor && !consulted).map(({ offer }) => offer);
  return setups.flatMap(({ offer: { executor, effort, advisor }, owner }) => {
    if (!advisor) return [];
    const wanted = [
      {
        kind: "executor_alone" as const,
        model: executor,
        effort,
        why: "It shows what the advisor adds.",
      },
      {
        kind: "advisor_alone" as const,
        model: advisor.model,
        effort: advisor.model && takesEffort(advisor.model) ? "low" : null,
        why: `A pair is worth keeping only if it beats ${modelName(advisor.model)} working on its own.`,
      },
    ];
    return wanted.flatMap(({ model, ...baseline }) =>
      !model || singles.some((one) => one.executor === model && one.effort === baseline.effort)
        ? []
        : {
            baseline: offerName({ executor: model, effort: baseline.effort, advisor: null }),
            model,
            ...baseline,
            team: owner.name,
            ...howToRun(owner.source, model, baseline.effort),
          },
    );
  });
}

/** Takes the setups in the groups that are compared, since a baseline on other work shows nothing. */
export const missingBaselines = (groups: ScoredSetup[][]) => [
  ...new Map(groups.flatMap(missingAmong).map((one) => [one.baseline + one.team, one])).values(),
];
