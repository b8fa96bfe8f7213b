import { scaled } from "@/lib/analysis/compare/factors";
import { CAUSES } from "@/lib/analysis/miss-causes";
import { ascending } from "@/lib/collections";
import { percent } from "@/lib/format";
import { sumMoney } from "@/lib/usage/pricing/money";
import { type Day, DOLLAR, isActive, LEAST_DAYS, largestIn, median, type Prompts, spreadOf } from "./days";
import type { Signal } from "./signal";

const LEAST_EXCESS = DOLLAR / 2n;
const LEAST_REQUESTS = 10;
/** A cache that hit less than this was not working before. */
const LEAST_HIT_RATE = 0.3;
/** The share of the usual hit rate that must be lost. */
const LOST = { alarming: 1 / 3, raised: 1 / 4 };
const DEVIATIONS = 5;

const hitRate = ({ cacheRead, prompt }: Prompts) => Number(cacheRead) / Number(prompt);
const missesOf = ({ misses }: Day) => sumMoney([...misses.values()], (cost) => cost);
const canTell = ({ requests, prompt }: Prompts) => requests >= LEAST_REQUESTS && prompt > 0n;

function cacheBreak(role: "executor" | "advisor", page: string, promptsOf: (day: Day) => Prompts): Signal {
  return {
    name: `${role}_cache`,
    kind: "cache_break",
    page,
    learn(history) {
      const known = history.map(promptsOf).filter(canTell);
      const usual = known.sort((a, b) => hitRate(a) - hitRate(b))[Math.floor(known.length / 2)];
      if (!usual || known.length < LEAST_DAYS || hitRate(usual) < LEAST_HIT_RATE) return undefined;
      const spread = spreadOf(known.map((one) => hitRate(one) - hitRate(usual)));
      const usualRequests = median(known.map(({ requests }) => Number(requests)));
      const misses = history.filter(isActive).map(missesOf).sort(ascending);
      const usualMisses = misses[Math.floor(misses.length / 2)] ?? 0n;
      const manyMisses = (usual.uncachedCost - usual.promptCost) / 4n + LEAST_EXCESS;
      return (day) => {
        const prompts = promptsOf(day);
        if (!canTell(prompts)) return "cannot_tell";
        const drop = hitRate(usual) - hitRate(prompts);
        // Healthy traffic beside a broken cache lifts the hit rate, and leaves the misses as they were.
        const missed = role === "executor" ? missesOf(day) - usualMisses : 0n;
        const isDiluted = drop < LOST.raised * hitRate(usual);
        if (isDiluted && missed < manyMisses) return "usual";
        // The same prompts, at the discount that the cache gave on a usual day.
        const excess = isDiluted
          ? missed
          : prompts.promptCost - scaled(prompts.uncachedCost, usual.promptCost, usual.uncachedCost);
        // A quiet day, or one that has just begun, strays further by chance.
        const chance = spread * Math.sqrt(Math.max(1, usualRequests / Number(prompts.requests)));
        const isAlarming =
          excess >= LEAST_EXCESS &&
          drop >= LOST.alarming * hitRate(usual) &&
          drop >= Math.min(DEVIATIONS * chance, 0.7);
        function cause() {
          const miss = role === "executor" && largestIn(day.misses);
          const fall = `read ${percent(hitRate(prompts))} of its ${role}'s prompts from the cache, against a usual ${percent(hitRate(usual as Prompts))}.`;
          return miss ? `${fall} ${CAUSES[miss].name}.` : fall;
        }
        return { level: isAlarming ? "alarming" : "raised", excess: excess > 0n ? excess : 0n, cause };
      };
    },
  };
}

export const CACHE_BREAKS = [
  cacheBreak("executor", "/cache", (day) => day.usage),
  cacheBreak("advisor", "/simulate", (day) => day.advisorPrompts),
];
