import type { WorkloadId } from "@/lib/analysis/simulate/workload";
import { count, counted } from "@/lib/format";
import { differencesBetween, hidesAdvisor, type Quality, type Settings } from "./quality";
import { judge, NOTABLE_DIFFERENCE } from "./statistics";
import { pointRange, sizeOfDifference } from "./wording";

/** What the scores say of a trade-off. */
export interface Scored {
  result: "better" | "held" | "worse" | "cannot_tell" | "unscored";
  text: string;
  scoreName: string | null;
}

const UNSCORED: Scored = {
  result: "unscored",
  text: "No scores show what this does to success. Run it beside today's setup, and score both.",
  scoreName: null,
};

/** Bad news under any name of score counts first. */
const RESULT_ORDER = ["worse", "better", "held", "cannot_tell"];

/** `today` has the settings that the workload is known to run, and `tried` those that the trade-off changes. */
export function scoreTradeOff(
  quality: Quality,
  { team }: WorkloadId,
  today: Partial<Settings>,
  tried: Partial<Settings> | undefined,
): Scored {
  const has = (settings: Settings, wanted: Partial<Settings>) =>
    differencesBetween(settings, { ...settings, ...wanted }).length === 0;
  if (!tried) return UNSCORED;
  const contrasts = quality.trials
    .filter((one) => one.team.filter.join() === team.filter.join())
    .flatMap(({ scoreName, trial }) => {
      const arms = trial.arms.filter((arm) => !hidesAdvisor(arm));
      const pairs = arms
        .filter(({ about }) => has(about, today))
        .flatMap((against) => {
          // Another executor has its own best effort. All else must be the same, or it could be the cause.
          const { effort, ...rest } = { ...against.about, ...tried };
          const wanted = tried.executor_model && tried.advisor_model === null ? rest : { ...rest, effort };
          return arms
            .filter((arm) => arm !== against && has(arm.about, wanted))
            .map((arm) => trial.contrast(arm, against));
        });
      const [largest] = pairs.sort((a, b) => b.tasks - a.tasks);
      return largest ? { scoreName, ...largest } : [];
    });
  const results = judge(contrasts).map((one): Scored => {
    const { scoreName, verdict, interval, moreTasks } = one;
    const basis = `“${scoreName}”, over ${counted(one.tasks, "task")} an arm`;
    if (verdict !== "cannot_tell")
      return { scoreName, result: verdict, text: `It scored ${sizeOfDifference(one)} ${verdict} on ${basis}.` };
    const range = `The difference is ${pointRange(interval)} points on ${basis}.`;
    return interval[0] > -NOTABLE_DIFFERENCE
      ? { scoreName, result: "held", text: range }
      : { scoreName, result: "cannot_tell", text: `${range} About ${count(moreTasks)} more would tell.` };
  });
  return results.sort((a, b) => RESULT_ORDER.indexOf(a.result) - RESULT_ORDER.indexOf(b.result))[0] ?? UNSCORED;
}
