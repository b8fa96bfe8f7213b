import type { Day } from "@/lib/analysis/anomalies/days";
import { detect } from "@/lib/analysis/anomalies/detect";
import type { Sender } from "@/lib/analysis/anomalies/silence";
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
/** The server judges a day while it is still under way. */
const LOOKS_AT_HOURS = [2, 8, 16, 24];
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
    return { habits, usual, conversations, heard, days: conversations.map((all, index) => dayOf(index, all)) };
  });
}

type Past = { conversations: Conversation[][]; days: Day[]; heard: Sender["days"][] };

/** What the server would find at an hour of a day, about that day and the one before. */
function lookAt({ conversations, days, heard }: Past, index: number, hour: number) {
  const today = (conversations[index] ?? []).filter((one) => one.hour < hour);
  return detect({
    workloads: [workloadOf("w", [...days.slice(0, index), dayOf(index, today)])],
    senders: [{ name: "w", days: [...heard.slice(0, index).flat(), ...heardOn(index, today)] }],
    from: addDays(FIRST_DAY, index - 1),
    now: Date.parse(FIRST_DAY) + (index + hour / 24) * DAY_MS - 1,
    tz: "UTC",
  });
}

/** Each seed is a company of ten workloads, watched for six weeks. */
export function measureAnomalies(firstSeed: number, seeds: number) {
  const falseAlarms: Record<string, number> = {};
  const faults = Object.fromEntries(Object.keys(FAULTS).map((name) => [name, { planted: 0, found: 0 }]));
  const perCompany: number[] = [];
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
    const dice = new Dice(seed);
    let alarms = 0;
    for (const workload of companyOf(dice)) {
      const seen = new Map<string, string>();
      const watched = [...workload.usual.keys()].slice(HISTORY_DAYS);
      for (const index of watched)
        for (const hour of LOOKS_AT_HOURS)
          for (const { signal, day } of lookAt(workload, index, hour))
            if (day >= addDays(FIRST_DAY, HISTORY_DAYS)) seen.set(signal + day, signal);
      for (const signal of seen.values()) falseAlarms[signal] = (falseAlarms[signal] ?? 0) + 1;
      alarms += seen.size;

      const busy = watched.filter((index) => (workload.usual[index] as number) >= LEAST_CONVERSATIONS);
      for (const [name, [kind, plant]] of busy.length > 0 ? Object.entries(FAULTS) : []) {
        const index = dice.pick(busy);
        const faulty = plant(dice, workload.habits, workload.usual[index] as number);
        const past = {
          conversations: [...workload.conversations.slice(0, index), faulty],
          days: [...workload.days.slice(0, index), dayOf(index, faulty)],
          heard: [...workload.heard.slice(0, index), heardOn(index, faulty)],
        };
        // That a day was empty is known once it is over.
        const found = kind === "silent_sender" ? lookAt(past, index + 1, 1) : lookAt(past, index, 24);
        const days = [addDays(FIRST_DAY, index), kind === "silent_sender" && addDays(FIRST_DAY, index - 1)];
        const counts = faults[name] as (typeof faults)[string];
        counts.planted++;
        if (found.some((one) => one.kind === kind && days.includes(one.day))) counts.found++;
      }
    }
    perCompany.push(alarms);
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
