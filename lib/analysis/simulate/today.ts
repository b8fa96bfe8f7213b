import { DAY_MS } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { Activity } from "./activity";
import type { CallSettings } from "./settings";
import type { WorkloadSums } from "./workload-sums";

const TOOL_SETTINGS = ["caching", "max_tokens", "max_uses"] as const;

/** A team may leave one of its models idle for a while without having given it up. */
const GIVEN_UP_AFTER_MS = 14 * DAY_MS;

const activityOf = (used: { activity: Activity }[]) => Activity.of(used.map((one) => one.activity));

/** The values of one setting that others have taken over from. Where the log shows no value, nothing follows. */
function replacedValues<Group extends { activity: Activity }>(groups: Group[], settingOf: (group: Group) => unknown) {
  const known = groups.filter((group) => settingOf(group) !== undefined);
  const replaced = [...groupBy(known, settingOf)].filter(([value, own]) =>
    activityOf(own).wasReplacedBy(activityOf(known.filter((group) => settingOf(group) !== value))),
  );
  return new Set(replaced.map(([value]) => value));
}

/** Marks what ran under settings that have since been replaced. `later` is the newest traffic after the period. */
export function markReplaced(workloads: WorkloadSums[], later: WorkloadSums[]) {
  const byTeam = groupBy([...workloads, ...later], ({ id }) => JSON.stringify(id.team.filter));
  for (const workload of workloads) {
    const { team, executor, advisor } = workload.id;
    const ofTeam = byTeam.get(JSON.stringify(team.filter)) ?? [];
    const own = ofTeam.filter(({ id }) => id.executor === executor && id.advisor === advisor);
    const calls = ofTeam.filter(({ id }) => id.executor === executor).flatMap((one) => one.calls);
    const [ownUse, othersUse] = [activityOf(own), activityOf(ofTeam.filter((one) => !own.includes(one)))];
    workload.isReplaced =
      replacedValues(calls, (group) => group.settings.advisor).has(advisor) ||
      (othersUse.last - ownUse.last > GIVEN_UP_AFTER_MS && ownUse.wasReplacedBy(othersUse));
    markGroups(workload, own);
  }
}

function markGroups(workload: WorkloadSums, history: WorkloadSums[]) {
  const calls = history.flatMap((one) => one.calls);
  const replaced = TOOL_SETTINGS.map((name) => [name, replacedValues(calls, (group) => group.settings[name])] as const);
  const isCurrent = (settings: CallSettings | undefined) =>
    !workload.isReplaced && !replaced.some(([name, values]) => values.has(settings?.[name]));
  for (const group of workload.calls) group.isCurrent = isCurrent(group.settings);

  const passes = history.flatMap((one) => one.passes);
  for (const [agent, groups] of groupBy(workload.passes, (group) => group.traits.agent)) {
    const alike = passes.filter((group) => group.traits.agent === agent);
    const ttls = replacedValues(alike, (group) => group.traits.ttl);
    // A prefix that broke on some day, or was mended, is a change of setting like any other.
    const prefixes = replacedValues(alike, (group) => group.traits.breaks);
    for (const group of groups) {
      group.isCurrent = !workload.isReplaced && !ttls.has(group.traits.ttl) && !prefixes.has(group.traits.breaks);
      group.hasCurrentTool = isCurrent(group.traits.tool);
    }
  }
}
