// What a change saved: the requests since, replayed under the settings before it, less what they cost.

import type { Caching, Group, Range, Scenario } from "@/lib/analysis/replay";
import { callsIn, costUnder, countPasses, passesIn, sumsOf, wasRefused } from "@/lib/analysis/replay";
import { count, modelName } from "@/lib/format";
import type { Money } from "@/lib/usage/pricing/money";
import { divide, sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { scaled } from "../compare/factors";
import type { Switch } from "./history";
import { UNSTEADY } from "./history";
import type { SettingValue } from "./step";
import { MIN_REQUESTS } from "./step";

const ofAdvisor = ({ setting }: Switch) => ["advisor", "caching", "max_tokens", "max_uses"].includes(setting);
const cost = (groups: Group[], scenario?: Scenario) => costUnder(groups, scenario)[0];
const callsOf = (groups: Group[]) => sumsOf(callsIn(groups)).priced();
const refusedIn = (groups: Group[]) => sumsOf(groups).where(wasRefused).rows;

/** For an old setting that cannot be replayed: the rate that stands in, and what the requests since would have cost more at it. */
type Estimate = [note: string, extra: (before: Group[], since: Group[]) => Money];

const ESTIMATES: Partial<Record<Switch["setting"], Estimate>> = {
  mended: [
    "the rate of misses",
    (before, since) => {
      const [was, now] = [passesIn(before), passesIn(since)];
      return scaled(cost(now, { mended: true }), cost(was), cost(was, { mended: true })) - cost(now);
    },
  ],
  max_tokens: [
    "the mean length of advice",
    (before, since) => {
      const [was, now] = [callsOf(before), callsOf(since)];
      return (
        scaled(
          now.outputCost(),
          BigInt(was.tokens().output) * BigInt(now.rows),
          BigInt(now.tokens().output) * BigInt(was.rows),
        ) - now.outputCost()
      );
    },
  ],
  max_uses: [
    "the share of refused calls",
    (before, since) => {
      const [was, now] = [callsOf(before), callsOf(since)];
      const answered = BigInt(now.rows + refusedIn(since)) * BigInt(was.rows);
      return scaled(now.cost(), answered, BigInt(was.rows + refusedIn(before)) * BigInt(now.rows)) - now.cost();
    },
  ],
};

const WITHOUT_ADVISOR: Estimate = [
  "the advisor's cost for each request",
  (before, since) => scaled(cost(callsIn(before)), countPasses(since), countPasses(before)) - cost(callsIn(since)),
];

const ofUnsteady = (caching: Caching): Estimate => [
  "what switching it cost",
  (before, since) =>
    scaled(cost(callsIn(since)), cost(callsIn(before)), cost(callsIn(before), { caching })) - cost(callsIn(since)),
];

function estimateFor({ setting, from, to }: Switch) {
  if (from === UNSTEADY) return ofUnsteady(to as Caching);
  return setting === "advisor" && to === null ? WITHOUT_ADVISOR : ESTIMATES[setting];
}

function scenarioOf(switches: Switch[], side: "from" | "to"): Scenario {
  const replayed = switches.filter((one) => side === "to" || !estimateFor(one));
  return Object.fromEntries(
    replayed.map((one) =>
      one.setting === "advisor" && one[side] === null ? ["alone", "executor"] : [one.setting, one[side] ?? undefined],
    ),
  );
}

const NAMES = {
  advisor: "Advisor",
  caching: "Caching",
  max_tokens: "Cap",
  max_uses: "max_uses",
  executor: "Executor",
  executor_cache: "Executor's cache",
  subagent_cache: "Subagents' cache",
};

function describeSwitch({ setting, from, to }: Switch): string {
  if (setting === "mended") return "The prompt's start stopped changing";
  if (setting === "batch") return to ? "Sent as batches" : "No longer sent as batches";
  const nameOf = (value: SettingValue) =>
    value === null ? "none" : typeof value === "number" ? count(value) : modelName(String(value));
  return `${NAMES[setting]} ${nameOf(from)} → ${nameOf(to)}`;
}

/** A saving within a fifth of the predicted one counts as predicted, since the traffic differs too. */
function judge(saving: Money, [least, most]: [Money | null, Money]) {
  const margin = (predicted: Money) => (predicted < 0n ? -predicted : predicted) / 5n;
  if (saving > most + margin(most)) return "cheaper_than_predicted";
  return least !== null && saving < least - margin(least) ? "dearer_than_predicted" : "as_predicted";
}

export interface Era {
  /** The change of settings with which this era began. */
  switches: [Switch, ...Switch[]];
  /** The weeks before that change, and this era's part of the period. */
  before: Group[];
  during: Group[];
}

/**
 * Proves the change that began the first of some eras. In each later era, the later changes are undone first, so the
 * savings of a workload's changes add up to what it saved against its first settings.
 */
export function prove(eras: [Era, ...Era[]]) {
  const [{ switches, before: all }] = eras;
  const isOfCalls = switches.every((one) => ofAdvisor(one) && estimateFor(one) !== WITHOUT_ADVISOR);
  const isOfBoth = switches.some((one) => ofAdvisor(one) || one.setting === "batch");
  const sideOf = (groups: Group[]) => (isOfCalls ? callsIn(groups) : isOfBoth ? groups : passesIn(groups));
  const requestsIn = (groups: Group[]) => (isOfCalls ? callsOf(groups).rows : countPasses(groups));
  const before = sideOf(all);
  const estimates = switches.map(estimateFor).filter((estimate) => estimate !== undefined);

  let [saving, paid, requests] = [0n, 0n, 0];
  let later: Scenario = {};
  for (const [index, era] of eras.entries()) {
    // A change that was undone saves no more.
    if (switches.every((one) => era.switches.some(({ setting, to }) => setting === one.setting && to === one.from)))
      break;
    if (index > 0) later = { ...scenarioOf(era.switches, "from"), ...later };
    const since = sideOf(era.during);
    if (requestsIn(since) === 0) continue;
    const withChange = cost(since, later);
    saving +=
      cost(since, { ...later, ...scenarioOf(switches, "from") }) -
      withChange +
      sumMoney(estimates, ([, extra]) => extra(before, since));
    paid += withChange;
    requests += requestsIn(since);
  }
  const [earlier, was] = [requestsIn(before), cost(before)];
  if (requests === 0 || earlier === 0 || was === 0n) return undefined;

  // A limit that is raised or removed lets through what no log has shown, so its cost has no upper end.
  const isOpenEnded = switches.some(
    ({ setting, from, to }) =>
      (setting === "max_tokens" && to === null) ||
      (setting === "max_uses" && Number(to ?? Infinity) > Number(from ?? Infinity)),
  );
  const [low, high]: Range = costUnder(before, scenarioOf(switches, "to"));
  const predicted = (end: Money) => scaled(paid + saving, was - end, was);
  const [least, most] = [isOpenEnded ? null : predicted(high), predicted(low)];
  return {
    change: switches.map(describeSwitch).join(", "),
    /** What the fields on calls count: the advisor's calls, or the executor's requests. */
    unit: isOfCalls ? ("call" as const) : ("request" as const),
    calls_before: earlier,
    calls_after: requests,
    per_call_before_usd: usd(divide(was, earlier)),
    predicted_low_usd: usd(divide(low, earlier)),
    predicted_high_usd: isOpenEnded ? null : usd(divide(high, earlier)),
    per_call_after_usd: usd(divide(paid, requests)),
    predicted_saving_low_usd: usdOrNull(least),
    predicted_saving_high_usd: usd(most),
    saving_usd: usd(saving),
    result: Math.min(requests, earlier) < MIN_REQUESTS ? ("cannot_tell" as const) : judge(saving, [least, most]),
    note:
      estimates.length > 0
        ? `The old setting cannot be replayed, so this goes by ${estimates.map(([rate]) => rate).join(" and ")} before the change.`
        : null,
  };
}
