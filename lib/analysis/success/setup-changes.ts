import { DAY_MS, dayAt } from "@/lib/calendar";
import { count, modelName } from "@/lib/format";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { describeDifference } from "./figures";
import { differencesBetween, hidesAdvisor, type Quality, type Settings } from "./quality";
import { type Judged, judge, NOTABLE_DIFFERENCE } from "./statistics";
import type { Arm } from "./trial";

/** With fewer tasks before another setup's first, the two may simply have begun together. */
const LEAST_TASKS_BEFORE = 10;
const LONGEST_GAP_MS = 28 * DAY_MS;

const SETTING_NAMES = {
  executor_model: "Executor",
  effort: "Effort",
  advisor_model: "Advisor",
  max_tokens: "Cap",
  max_uses: "max_uses",
};

const valueName = (value: string | number | null) =>
  value === null ? "none" : typeof value === "number" ? count(value) : modelName(value);

const describeChange = (from: Settings, to: Settings) =>
  differencesBetween(from, to)
    .map((name) => `${SETTING_NAMES[name]} ${valueName(from[name])} → ${valueName(to[name])}`)
    .join(", ") + (to.effort && to.effort === from.effort ? `, at ${to.effort} effort` : "");

/** The most similar of the setups that were in use when this one began. */
function predecessorOf(arm: Arm<Settings>, arms: Arm<Settings>[]) {
  const distance = (other: Arm<Settings>) => differencesBetween(other.about, arm.about).length;
  return arms
    .filter((other) => {
      if (!(other.first < arm.first) || arm.first - other.last > LONGEST_GAP_MS) return false;
      // A log that begins to show the advisor is no change of setup.
      if ([other, arm].some(hidesAdvisor) && other.about.advisor_model !== arm.about.advisor_model) return false;
      if (other.last < arm.first) return true;
      return (other.scores.count * (arm.first - other.first)) / (other.last - other.first) >= LEAST_TASKS_BEFORE;
    })
    .sort((a, b) => distance(a) - distance(b) || b.last - a.last)[0];
}

/** That no fall was found does not show that success held. Only an interval that rules out a notable one does. */
function resultOf({ verdict, interval }: Judged): "rose" | "fell" | "held" | "cannot_tell" {
  if (verdict !== "cannot_tell") return verdict === "better" ? "rose" : "fell";
  return interval[0] > -NOTABLE_DIFFERENCE ? "held" : "cannot_tell";
}

/** Where a team with scores took up another cap, model or effort, and what became of its success. */
export function setupChanges(quality: Quality, { from, to, tz }: { from?: string; to?: string; tz: string }) {
  const changes = quality.trials.flatMap(({ scoreName, owner, trial }) =>
    trial.arms.flatMap((arm) => {
      const before = Number.isFinite(arm.first) && predecessorOf(arm, trial.arms);
      const day = before && dayAt(arm.first, tz);
      if (!day || day < (from ?? day) || day > (to ?? day)) return [];
      return { scoreName, team: owner, day, ...trial.contrast(arm, before) };
    }),
  );
  return judge(changes)
    .sort((a, b) => b.arm.first - a.arm.first)
    .map(({ arm, against, ...one }) => ({
      day: one.day,
      team: one.team.name,
      filter: one.team.filter,
      change: describeChange(against.about, arm.about),
      name: one.scoreName,
      result: resultOf(one),
      conversations_before: against.scores.count,
      conversations_after: arm.scores.count,
      before_rate: against.scores.rate,
      after_rate: arm.scores.rate,
      per_success_before_usd: usdOrNull(against.incomplete ? null : against.costPerSuccess),
      per_success_after_usd: usdOrNull(arm.incomplete ? null : arm.costPerSuccess),
      ...describeDifference(one),
    }));
}
