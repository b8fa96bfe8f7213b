import type { Finding, Scored, TradeOffScorer } from "@/lib/analysis/plans";
import { settingOf, usualValue } from "@/lib/analysis/plans";
import type { Workload } from "@/lib/analysis/replay";
import { groupBy } from "@/lib/collections";
import { count, counted } from "@/lib/format";
import { differencesBetween, hidesAdvisor, type Quality, type Settings, type TeamTrial } from "./quality";
import { judge, NOTABLE_DIFFERENCE } from "./statistics";
import type { Contrast } from "./trial";
import { pointRange, sizeOfDifference } from "./wording";

/** Bad news under any name of score counts first. */
const RESULT_ORDER = ["worse", "better", "held", "cannot_tell"];

const has = (settings: Settings, wanted: Partial<Settings>) =>
  differencesBetween(settings, { ...settings, ...wanted }).length === 0;

/** Undefined where the change is one that logs do not show, such as a line in a prompt. */
function settingsTried(today: Settings, { settings = {} }: Finding): Partial<Settings> | undefined {
  const { alone, executor, advisor, max_tokens, max_uses } = settings;
  const noAdvisor = { advisor_model: null, max_tokens: null, max_uses: null };
  // Effort means something else to each model. Otherwise all else must be the same, or it could be the cause.
  if (alone === "advisor") return { executor_model: today.advisor_model, ...noAdvisor };
  if (alone) return { ...today, ...noAdvisor };
  const { effort: _, ...atAnyEffort } = today;
  if (executor) return { ...atAnyEffort, executor_model: executor };
  if (advisor) return { ...today, advisor_model: advisor };
  return max_tokens ? { ...today, max_tokens } : max_uses ? { ...today, max_uses } : undefined;
}

const changesEffort = ({ arm, against }: Contrast<Settings>) => arm.about.effort !== against.about.effort;

/** Of the pairs of setups that differ by the trade-off alone, the one with the most tasks. */
function contrastOn({ trial }: TeamTrial, { id: { executor, advisor }, groups }: Workload, finding: Finding) {
  const [[name = ""] = [], from = null] = [settingOf(finding), finding.from];
  const options = {
    max_tokens: usualValue(groups, "max_tokens") ?? null,
    max_uses: usualValue(groups, "max_uses") ?? null,
  };
  const today = {
    executor_model: executor,
    advisor_model: advisor,
    ...(advisor && options),
    ...(name in options && { [name]: from }),
  };
  const arms = trial.arms.filter((arm) => !hidesAdvisor(arm));
  return arms
    .filter(({ about }) => has(about, today))
    .flatMap((against) => {
      const tried = settingsTried(against.about, finding);
      return arms
        .filter((arm) => tried && arm !== against && has(arm.about, tried))
        .map((arm) => trial.contrast(arm, against));
    })
    .sort((a, b) => Number(changesEffort(a)) - Number(changesEffort(b)) || b.tasks - a.tasks)[0];
}

function scoreTradeOff(trials: TeamTrial[], workload: Workload, finding: Finding): Scored | undefined {
  const contrasts = trials.flatMap((one) => {
    const contrast = contrastOn(one, workload, finding);
    return contrast ? { scoreName: one.scoreName, ...contrast } : [];
  });
  const results = judge(contrasts).map((one): Scored => {
    const { scoreName, verdict, interval, moreTasks } = one;
    const evidence = `“${scoreName}”, over ${counted(one.tasks, "task")} an arm${changesEffort(one) ? `, at ${one.arm.about.effort ?? "its default"} effort` : ""}`;
    if (verdict !== "cannot_tell")
      return { scoreName, result: verdict, text: `It scored ${sizeOfDifference(one)} ${verdict} on ${evidence}.` };
    const range = `The difference is ${pointRange(interval)} points on ${evidence}.`;
    return interval[0] > -NOTABLE_DIFFERENCE
      ? { scoreName, result: "held", text: range }
      : { scoreName, result: "cannot_tell", text: `${range} About ${count(moreTasks)} more would tell.` };
  });
  return results.sort((a, b) => RESULT_ORDER.indexOf(a.result) - RESULT_ORDER.indexOf(b.result))[0];
}

export function tradeOffScorer(quality: Quality): TradeOffScorer {
  const byTeam = groupBy(quality.trials, ({ owner }) => JSON.stringify(owner.filter));
  return (workload, finding) =>
    scoreTradeOff(byTeam.get(JSON.stringify(workload.id.owner.filter)) ?? [], workload, finding);
}
