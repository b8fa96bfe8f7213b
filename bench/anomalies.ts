import { detect } from "@/lib/analysis/anomalies/detect";
import type { Kind } from "@/lib/analysis/anomalies/signal";
import { addDays, DAY_MS } from "@/lib/calendar";
import { Dice } from "@/lib/sample/dice";
import {
  type Conversation,
  conversationOf,
  conversationsOf,
  dayOf,
  FIRST_DAY,
  type Habits,
  habitsOf,
  heardOn,
  uniform,
  usualCount,
  workloadOf,
} from "./seeded-traffic";

const WORKLOADS = 10;
const [HISTORY_DAYS, WATCHED_DAYS] = [28, 42];
const WATCHED = Array.from({ length: WATCHED_DAYS }, (_, index) => HISTORY_DAYS + index);
/** The server judges a day while it is still under way. */
const LOOKS_AT_HOURS = [2, 8, 16, 24] as const;
/** Faults are planted on days that would usually have so many conversations. */
const LEAST_CONVERSATIONS = 20;

type Plant = (dice: Dice, habits: Habits, usual: number) => Conversation[];

const changed =
  (change: (dice: Dice) => Partial<Habits>): Plant =>
  (dice, habits, usual) =>
    conversationsOf(dice, { ...habits, ...change(dice) }, usual);

const FAULTS: Record<string, [Kind, Plant]> = {
  spike: ["spike", (dice, habits, usual) => conversationsOf(dice, habits, usual * uniform(dice, 4, 8))],
  broken_cache: ["cache_break", changed((dice) => ({ misses: uniform(dice, 0.7, 1) }))],
  runaway: [
    "runaway",
    (dice, habits, usual) => [
      ...conversationsOf(dice, habits, usual),
      conversationOf(dice, habits, dice.between([400, 1200])),
    ],
  ],
  truncated_advice: ["truncation", changed((dice) => ({ truncates: uniform(dice, 0.4, 0.8) }))],
  failed_advice: ["truncation", changed((dice) => ({ fails: uniform(dice, 0.4, 0.8) }))],
  silence: ["silent_sender", () => []],
};

function companyOf(dice: Dice) {
  const holiday = dice.between([0, HISTORY_DAYS + WATCHED_DAYS - 1]);
  return Array.from({ length: WORKLOADS }, (_, number) => {
    const habits = habitsOf(dice, (number + uniform(dice)) / WORKLOADS);
    const usual = Array.from({ length: HISTORY_DAYS + WATCHED_DAYS }, (_, index) =>
      usualCount(habits, index, index === holiday),
    );
    const conversations = usual.map((count) => conversationsOf(dice, habits, count));
    const heard = conversations.map((all, index) => heardOn(index, all));
    return {
      name: `workload ${number}`,
      habits,
      usual,
      conversations,
      heard,
      days: conversations.map((all, index) => dayOf(index, all)),
    };
  });
}

type Company = ReturnType<typeof companyOf>;

/** What the server would find at an hour of a day, about that day and those from `from` on. */
function lookAt(company: Company, index: number, hour: number, from = index - 1) {
  const soFar = company.map(({ conversations }) => (conversations[index] ?? []).filter((one) => one.hour < hour));
  return detect({
    workloads: company.map(({ name, days }, number) =>
      workloadOf(name, [...days.slice(0, index), dayOf(index, soFar[number] ?? [])]),
    ),
    senders: company.map(({ name, heard }, number) => ({
      name,
      days: [...heard.slice(0, index).flat(), ...heardOn(index, soFar[number] ?? [])],
    })),
    from: addDays(FIRST_DAY, from),
    now: Date.parse(FIRST_DAY) + (index + hour / 24) * DAY_MS - 1,
    tz: "UTC",
  });
}

function looksOn(company: Company, index: number) {
  const [firstHour, ...laterHours] = LOOKS_AT_HOURS;
  const first = lookAt(company, index, firstHour);
  // The day before no longer changes, so it is judged again only where something may carry over from it.
  const from = first.length > 0 ? index - 1 : index;
  return [...first, ...laterHours.flatMap((hour) => lookAt(company, index, hour, from))];
}

/** The signal of each anomaly that any look showed. */
function alarmsIn(company: Company): string[] {
  const seen = WATCHED.flatMap((index) => looksOn(company, index))
    .filter(({ day }) => day >= addDays(FIRST_DAY, HISTORY_DAYS))
    .map(({ workload, signal, day }) => [`${workload} ${signal} ${day}`, signal] as const);
  return [...new Map(seen).values()];
}

function isFound(company: Company, workload: Company[number], index: number, kind: Kind, faulty: Conversation[]) {
  const planted = {
    ...workload,
    conversations: [...workload.conversations.slice(0, index), faulty],
    days: workload.days.with(index, dayOf(index, faulty)),
    heard: workload.heard.with(index, heardOn(index, faulty)),
  };
  // That a day was empty is known once it is over. Only then do other workloads count, since they tell a holiday.
  const found =
    kind === "silent_sender"
      ? lookAt(company.with(company.indexOf(workload), planted), index + 1, 1)
      : lookAt([planted], index, 24);
  const day = addDays(FIRST_DAY, index);
  return found.some((one) => one.workload === workload.name && one.kind === kind && one.lastDay >= day);
}

/** Each seed is a company of ten workloads, watched for six weeks. */
export function measureAnomalies(firstSeed: number, seeds: number) {
  const falseAlarms: Record<string, number> = {};
  const faults = Object.fromEntries(Object.keys(FAULTS).map((name) => [name, { planted: 0, found: 0 }]));
  const perCompany: number[] = [];
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
    const dice = new Dice(seed);
    const company = companyOf(dice);
    const alarms = alarmsIn(company);
    for (const signal of alarms) falseAlarms[signal] = (falseAlarms[signal] ?? 0) + 1;
    perCompany.push(alarms.length);
    for (const workload of company) {
      const busy = WATCHED.filter((index) => (workload.usual[index] as number) >= LEAST_CONVERSATIONS);
      for (const [name, [kind, plant]] of busy.length > 0 ? Object.entries(FAULTS) : []) {
        const index = dice.pick(busy);
        const faulty = plant(dice, workload.habits, workload.usual[index] as number);
        const counts = faults[name] as (typeof faults)[string];
        counts.planted++;
        if (isFound(company, workload, index, kind, faulty)) counts.found++;
      }
    }
  }
  const total = (field: "planted" | "found") => Object.values(faults).reduce((sum, one) => sum + one[field], 0);
  return {
    false_alarms_in_six_weeks: perCompany.reduce((sum, one) => sum + one, 0) / seeds,
    share_with_at_most_one: perCompany.filter((alarms) => alarms <= 1).length / seeds,
    share_found: total("found") / total("planted"),
    false_alarms: falseAlarms,
    faults,
  };
}
