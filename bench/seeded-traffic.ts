import type { Day, Workload } from "@/lib/analysis/anomalies/days";
import type { Sender } from "@/lib/analysis/anomalies/silence";
import { usageOf } from "@/lib/analysis/compare/factors";
import { addDays, DAY_MS } from "@/lib/calendar";
import type { Dice } from "@/lib/sample/dice";
import { NANODOLLAR } from "@/lib/usage/pricing/money";

// Synthetic traffic, drawn a conversation at a time and summed by day as the store would.

export const FIRST_DAY = "2026-08-03";
/** Nano-dollars a token. */
const RATES = { input: 3000, read: 300, write: 3750, output: 15_000, advisorInput: 5000, advisorOutput: 25_000 };
const [OUTPUT_TOKENS, ADVICE_TOKENS, LARGEST_PROMPT] = [500, 1500, 150_000];

export const uniform = (dice: Dice, low = 0, high = 1) => low + ((high - low) * dice.between([1, 999_999])) / 1e6;

const logNormal = (dice: Dice, sigma: number) =>
  Math.exp(sigma * Math.sqrt(-2 * Math.log(uniform(dice))) * Math.cos(2 * Math.PI * uniform(dice)));

function poisson(dice: Dice, mean: number): number {
  const wait = () => -Math.log(uniform(dice));
  let count = 0;
  for (let time = wait(); time < mean; time += wait()) count++;
  return count;
}

/** `size` from 0 to 1 gives 2 to 200 conversations on a weekday. */
export function habitsOf(dice: Dice, size: number) {
  return {
    conversations: 2 * 100 ** size,
    weekend: dice.pick([0.05, 0.35, 0.35, 1]),
    /** A weekly job triples one weekday. */
    busyWeekday: dice.chance(0.2) ? dice.between([0, 4]) : -1,
    weeklyGrowth: uniform(dice, 0.97, 1.06),
    daySigma: uniform(dice, 0.1, 0.3),
    requests: uniform(dice, 4, 20),
    lengthSigma: uniform(dice, 0.4, 0.9),
    firstPrompt: uniform(dice, 8000, 30_000),
    /** The chance that a request finds its cache gone. */
    misses: uniform(dice, 0.01, 0.15),
    consults: uniform(dice, 0.08, 0.2),
    truncates: dice.pick([0, 0.004, 0.03, 0.1]),
    fails: dice.pick([0.002, 0.01, 0.05]),
  };
}

export type Habits = ReturnType<typeof habitsOf>;

export function conversationOf(dice: Dice, habits: Habits, length?: number) {
  const requests = length ?? Math.ceil(habits.requests * logNormal(dice, habits.lengthSigma));
  // Losses come in bursts: one conversation in ten has five times the rate.
  const burst = dice.chance(0.1) ? 5 : 5 / 9;
  const chanceOf = (rate: number) => (rate > 0.2 ? rate : rate * burst);
  const first = Math.round(habits.firstPrompt * logNormal(dice, 0.3));
  const sums = { requests, prompt: 0, read: 0, advice: 0, answered: 0, truncated: 0, failed: 0, cutOff: 0 };
  for (let number = 0, prompt = first, cached = 0; number < requests; number++) {
    sums.prompt += prompt;
    if (!dice.chance(habits.misses)) sums.read += cached;
    if (dice.chance(habits.consults)) {
      const cost = prompt * RATES.advisorInput + ADVICE_TOKENS * RATES.advisorOutput;
      const outcome = dice.chance(chanceOf(habits.fails))
        ? "failed"
        : dice.chance(chanceOf(habits.truncates))
          ? "truncated"
          : "answered";
      sums[outcome]++;
      if (outcome !== "failed") sums.advice += cost;
      if (outcome === "truncated") sums.cutOff += cost;
    }
    cached = prompt > LARGEST_PROMPT ? 0 : prompt;
    prompt = cached ? prompt + 3000 : first;
  }
  // A spread would give each conversation a shape of its own, which is several times slower to read.
  return Object.assign(sums, { name: String(dice.between([0, 1e9])), hour: uniform(dice, 0, 24) });
}

export type Conversation = ReturnType<typeof conversationOf>;

/** A holiday has a weekend's traffic. */
export function usualCount(habits: Habits, index: number, isHoliday: boolean): number {
  const rhythm = isHoliday || index % 7 > 4 ? habits.weekend : index % 7 === habits.busyWeekday ? 3 : 1;
  return habits.conversations * rhythm * habits.weeklyGrowth ** (index / 7);
}

export const conversationsOf = (dice: Dice, habits: Habits, usual: number) =>
  Array.from({ length: poisson(dice, usual * logNormal(dice, habits.daySigma)) }, () => conversationOf(dice, habits));

const money = (nanodollars: number) => BigInt(nanodollars) * NANODOLLAR;
const promptCostOf = ({ prompt, read }: Conversation) => read * RATES.read + (prompt - read) * RATES.write;
const outputCostOf = ({ requests }: Conversation) => requests * OUTPUT_TOKENS * RATES.output;
const costOf = (one: Conversation) => promptCostOf(one) + outputCostOf(one) + one.advice;

export function dayOf(index: number, conversations: Conversation[]): Day {
  const sum = (of: (one: Conversation) => number) => conversations.reduce((total, one) => total + of(one), 0);
  const [prompt, read, requests] = [sum((one) => one.prompt), sum((one) => one.read), sum((one) => one.requests)];
  const peaks = conversations.toSorted((a, b) => costOf(b) - costOf(a)).slice(0, 8);
  return {
    day: addDays(FIRST_DAY, index),
    responses: requests,
    usage: {
      requests: BigInt(requests),
      prompt: BigInt(prompt),
      output: BigInt(requests * OUTPUT_TOKENS),
      cacheRead: BigInt(read),
      cacheWrite: BigInt(prompt - read),
      pricedPrompt: BigInt(prompt),
      promptCost: money(sum(promptCostOf)),
      uncachedCost: money(prompt * RATES.input),
      outputCost: money(sum(outputCostOf)),
      advisorCost: money(sum((one) => one.advice)),
      cost: money(sum(costOf)),
    },
    advisorPrompts: usageOf([]),
    misses: new Map(),
    answered: sum((one) => one.answered),
    truncated: sum((one) => one.truncated),
    truncatedCost: money(sum((one) => one.cutOff)),
    failures: new Map([["overloaded", sum((one) => one.failed)]]),
    peaks: peaks.map((peak) => ({
      conversation: peak.name,
      cost: money(costOf(peak)),
      requests: peak.requests,
      responses: peak.requests,
    })),
  };
}

export const workloadOf = (name: string, days: Day[]): Workload => ({
  owner: { source: "api", name, filter: ["source=api", `project=${name}`] },
  days,
});

/** When a sender whose batches come as its conversations do was first and last heard on a day, if at all. */
export function heardOn(index: number, conversations: Conversation[]): Sender["days"] {
  const start = Date.parse(FIRST_DAY);
  const times = conversations.map(({ hour }) => start + (index + hour / 24) * DAY_MS);
  return times.length > 0 ? [[Math.min(...times), Math.max(...times)]] : [];
}
