import { addDays } from "@/lib/calendar";
import { ascending, countOf, sumOf } from "@/lib/collections";
import { type Money, sumMoney } from "@/lib/usage/pricing/money";
import { CACHE_BREAKS } from "./cache-break";
import { BASELINE_DAYS, type Day, isActive, LEAST_DAYS, type Workload } from "./days";
import { LOST_ADVICE } from "./lost-advice";
import type { Runaway } from "./runaway";
import { causeOfRunaway, runawaysOf } from "./runaway";
import type { Judge, Kind, Signal, Verdict } from "./signal";
import { isHoliday, type Sender, silencesOf, stopped } from "./silence";
import { spike } from "./spike";

export interface Anomaly {
  kind: Kind;
  signal: string;
  day: string;
  lastDay: string;
  dimension: string;
  value: string;
  workload: string;
  /** Selects the workload's traffic. */
  filter: string[];
  /** The cost beyond the usual, over all of the anomaly's days. Null where the logs cannot show one. */
  excess: Money | null;
  /** What happened, in words, as of the anomaly's first day. */
  cause: string;
  page: string;
  runaway?: Runaway;
}

/** The days of one anomaly. */
type Episode = [{ day: Day; verdict: Verdict }, ...{ day: Day; verdict: Verdict }[]];

function historyBefore(days: Day[], index: number): Day[] | undefined {
  const history = days.slice(Math.max(0, index - BASELINE_DAYS), index);
  return countOf(history, isActive) >= LEAST_DAYS ? history : undefined;
}

/** Whether a workload has enough history for a day to be judged, from `from` on. */
export const canBeJudged = ({ days }: Workload, from: string, to: string) =>
  days.some(({ day }, index) => day >= from && day <= to && historyBefore(days, index));

/** While an anomaly lasts, its days are judged against the weeks before it, so that it is not found a second time. */
function episodesOf(days: Day[], signal: Signal, from: string): Episode[] {
  const episodes: Episode[] = [];
  let open: { episode: Episode; judge: Judge; until: number } | undefined;
  for (const [index, day] of days.entries()) {
    if (day.day < from) continue;
    if (open && index < open.until) {
      const verdict = open.judge(day);
      if (verdict === "cannot_tell") continue;
      if (verdict !== "usual") {
        open.episode.push({ day, verdict });
        continue;
      }
    }
    open = undefined;
    const history = historyBefore(days, index);
    const judge = history && signal.learn(history);
    const verdict = judge?.(day);
    if (!judge || typeof verdict !== "object" || verdict.level !== "alarming") continue;
    open = { episode: [{ day, verdict }], judge, until: index + BASELINE_DAYS };
    episodes.push(open.episode);
  }
  return episodes;
}

function anomalyOf({ owner }: Workload, signal: Signal, episode: Episode): Anomaly {
  const [{ day, verdict }] = episode;
  const [dimension, value] = (owner.filter.findLast((one) => /=./s.test(one)) as string).split(/=(.*)/s) as [
    string,
    string,
  ];
  return {
    kind: signal.kind,
    signal: signal.name,
    day: day.day,
    lastDay: episode.at(-1)?.day.day as string,
    dimension,
    value,
    workload: owner.name,
    filter: owner.filter,
    excess: verdict.excess === null ? null : sumMoney(episode, (one) => one.verdict.excess),
    cause: `${owner.name} ${verdict.cause()}`,
    page: signal.page,
  };
}

function anomalyOfRunaway({ owner }: Workload, runaway: Runaway): Anomaly {
  const { conversation, parts, usual } = runaway;
  const peaks = parts.flatMap(({ day }) => day.peaks.filter((peak) => peak.conversation === conversation));
  const whole = { cost: sumMoney(peaks, ({ cost }) => cost), responses: sumOf(peaks, ({ responses }) => responses) };
  return {
    kind: "runaway",
    signal: "runaway",
    day: parts[0]?.day.day as string,
    lastDay: parts.at(-1)?.day.day as string,
    dimension: "conversation",
    value: conversation,
    workload: owner.name,
    filter: owner.filter,
    excess: sumMoney(parts, ({ cost }) => cost) - usual,
    cause: `${owner.name} ${causeOfRunaway(runaway, whole)}`,
    page: "/conversation",
    runaway,
  };
}

function anomaliesOf(workload: Workload, all: Workload[], company: Day[], from: string): Anomaly[] {
  const { days, owner } = workload;
  const explained = new Map<Day, Money>();
  const found: Anomaly[] = [];
  function look(signal: Signal, explainsCost = false) {
    for (const episode of episodesOf(days, signal, from)) {
      found.push(anomalyOf(workload, signal, episode));
      for (const { day, verdict } of explainsCost ? episode : [])
        explained.set(day, (explained.get(day) ?? 0n) + (verdict.excess ?? 0n));
    }
  }
  // Each of these is judged on what those before it leave unexplained, so that one fault is one anomaly.
  const explainedOn = (day: Day) => explained.get(day) ?? 0n;
  for (const signal of CACHE_BREAKS) look(signal, true);
  for (const runaway of runawaysOf(workload, company, from, explainedOn)) {
    found.push(anomalyOfRunaway(workload, runaway));
    for (const { day, cost } of runaway.parts)
      explained.set(day, explainedOn(day) + (cost > runaway.usual ? cost - runaway.usual : 0n));
  }
  for (const signal of [spike(explainedOn), ...LOST_ADVICE]) look(signal);
  const isFullDay = (day: string) => day !== days.at(-1)?.day && !isHoliday(all, day);
  // Claude Code is used by people, who take days off.
  if (owner.source !== "claude_code") look(stopped(isFullDay));
  return found;
}

interface Watched {
  workloads: Workload[];
  senders: Sender[];
  /** Earlier days serve as history only. */
  from: string;
  now: number;
  tz: string;
}

/** Newest first. */
export function detect({ workloads, senders, from, now, tz }: Watched): Anomaly[] {
  const silences = senders.flatMap((sender) => silencesOf(sender, from, now, tz));
  const company = workloads.flatMap(({ days }) => days);
  const followsSilence = ({ signal, day }: Anomaly) =>
    signal === "stopped" && silences.some((one) => day >= one.day && day <= addDays(one.day, 1));
  return [
    ...silences,
    ...workloads.flatMap((one) => anomaliesOf(one, workloads, company, from)).filter((one) => !followsSilence(one)),
  ].sort((a, b) => ascending(b.day, a.day) || ascending(b.excess ?? 0n, a.excess ?? 0n) || ascending(a.cause, b.cause));
}
