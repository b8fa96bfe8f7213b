import { scaled } from "@/lib/analysis/compare/factors";
import { addDays } from "@/lib/calendar";
import { ascending, sumOf } from "@/lib/collections";
import { counted, dollars } from "@/lib/format";
import { type Money, shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import type { Peak, Workload } from "./days";
import { BASELINE_DAYS, type Day, DOLLAR, LEAST_DAYS, median } from "./days";

const LEAST_COST = 3n * DOLLAR;
const LEAST_REQUESTS = 20;
const TIMES_USUAL = 5n;
/**
 * A runaway must also cost this many times a large conversation: the 90th percentile of each day's costliest. The
 * factor is higher where the history has few conversations to go by.
 */
const TIMES_LARGE = { many: 3n, few: 5n };
/** A workload has "few" conversations if its costliest is usually at least this share of a day's cost. */
const FEW_FROM_SHARE = 0.2;

export interface Runaway {
  conversation: string;
  /** The conversation's cost on each day on which it was among the costliest. */
  parts: { day: Day; cost: Money }[];
  usual: Money;
  /** The workload had too little history, so the usual is that of all workloads. */
  isAgainstCompany: boolean;
}

function within(days: Day[], day: string, before: number, after: number) {
  const [first, last] = [addDays(day, -before), addDays(day, after)];
  return days.filter((one) => one.day >= first && one.day <= last);
}

const costliestOf = (days: Day[]) => days.flatMap(({ peaks: [peak] }) => (peak?.cost ? peak.cost : []));

/**
 * The costs to set a conversation against: the workload's costliest of each earlier day. A new workload has those of
 * the company, and in the logs' first week there are only the other large conversations of that week.
 */
function usualFor(workload: Workload, company: Day[], day: string) {
  const history = within(workload.days, day, BASELINE_DAYS, -1);
  const shares = history.flatMap(({ peaks: [peak], usage }) =>
    peak?.cost ? (shareOf(peak.cost, usage.cost) ?? []) : [],
  );
  const candidates = [
    () => costliestOf(history),
    () => costliestOf(within(company, day, BASELINE_DAYS, -1)),
    () => within(company, day, LEAST_DAYS, LEAST_DAYS).flatMap(({ peaks }) => peaks.flatMap(({ cost }) => cost || [])),
  ];
  for (const [index, load] of candidates.entries()) {
    const costs = load().sort(ascending);
    if (costs.length < LEAST_DAYS) continue;
    // In the logs' first week the costs include the runaway itself, so "large" is the 75th percentile and not the 90th.
    const [usual, large] = [0.5, index === 2 ? 0.75 : 0.9].map((share) => costs[Math.floor(share * costs.length)]) as [
      Money,
      Money,
    ];
    const hasFew = index > 0 || median(shares) >= FEW_FROM_SHARE;
    return { usual, least: large * TIMES_LARGE[hasFew ? "few" : "many"], isAgainstCompany: index > 0 };
  }
  return undefined;
}

/**
 * A workload's runaway conversations, each once. `explained` is what a broken cache added to a day, which is taken off
 * first since it makes every conversation costly.
 */
export function runawaysOf(
  workload: Workload,
  company: Day[],
  from: string,
  explained: (day: Day) => Money,
): Runaway[] {
  const { days } = workload;
  const ownCost = (day: Day, { cost }: Peak) =>
    cost ? scaled(cost, day.usage.cost - explained(day), day.usage.cost) : 0n;
  const partsOf = (conversation: string, some: Day[]) =>
    some.flatMap((day) =>
      day.peaks.flatMap((peak) => (peak.conversation === conversation ? { day, peak, cost: ownCost(day, peak) } : [])),
    );
  const found = new Map<string, Runaway>();
  for (const [index, day] of days.entries()) {
    for (const { conversation } of day.day < from ? [] : day.peaks) {
      // A conversation that runs across midnight is judged on both of its days.
      const parts = partsOf(conversation, days.slice(index, index + 2));
      const cost = sumMoney(parts, (part) => part.cost);
      if (found.has(conversation) || cost < LEAST_COST || sumOf(parts, ({ peak }) => peak.requests) < LEAST_REQUESTS)
        continue;
      const baseline = usualFor(workload, company, day.day);
      if (!baseline || cost < TIMES_USUAL * baseline.usual || cost < baseline.least) continue;
      // A new workload whose conversations are all that large is only a heavy one.
      const cheapest = day.peaks.length > 2 ? (day.peaks.at(-1)?.cost as Money) : 0n;
      if (baseline.isAgainstCompany && cost < TIMES_USUAL * cheapest) continue;
      found.set(conversation, { conversation, parts: partsOf(conversation, days.slice(index)), ...baseline });
    }
  }
  return [...found.values()];
}

/** `whole` is all of the conversation, on however many days. */
export function causeOfRunaway(
  { usual, isAgainstCompany }: Runaway,
  whole: { cost: Money; responses: number },
): string {
  const against = isAgainstCompany ? "A large one across all workloads" : "Its costliest of a day";
  return `had one conversation make ${counted(whole.responses, "request")} for ${dollars(usd(whole.cost))}. ${against} is usually ${dollars(usd(usual))}.`;
}
