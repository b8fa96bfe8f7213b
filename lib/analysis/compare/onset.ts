import { sumOf } from "@/lib/collections";
import type { Factor, Usage } from "./factors";

/** A step must account for this share of the variation from day to day. */
const CLEAR_STEP = 0.6;
const FEWEST_DAYS = 3;

/** Each factor as a ratio of two sums. The second also weighs the day. */
const MEASURES: Record<Factor, (usage: Usage) => [bigint, bigint]> = {
  volume: (usage) => [usage.requests, 1n],
  prompt_size: (usage) => [usage.prompt, usage.requests],
  cache: (usage) => [usage.promptCost, usage.uncachedCost],
  output: (usage) => [usage.output, usage.requests],
  model: (usage) => [usage.uncachedCost, usage.prompt],
  advisor: (usage) => [usage.advisorCost, usage.requests],
};

interface Point {
  day: string;
  amount: number;
  weight: number;
}

const meanOf = (points: Point[]) => sumOf(points, (one) => one.amount) / sumOf(points, (one) => one.weight);

function spreadOf(points: Point[]): number {
  const mean = meanOf(points);
  return sumOf(points, ({ amount, weight }) => weight * (amount / weight - mean) ** 2);
}

/** The day on which a factor stepped up or down and stayed there. Null where it drifted, or only wobbles. */
export function onsetOf(days: { day: string; usage: Usage }[], factor: Factor, isRise: boolean): string | null {
  const points = days
    .map(({ day, usage }) => {
      const [amount, weight] = MEASURES[factor](usage);
      return { day, amount: Number(amount), weight: Number(weight) };
    })
    .filter(({ weight }) => weight > 0);
  if (points.length < FEWEST_DAYS) return null;
  let best: { day: string | null; spread: number } = { day: null, spread: (1 - CLEAR_STEP) * spreadOf(points) };
  for (let at = 1; at < points.length; at++) {
    const [earlier, later] = [points.slice(0, at), points.slice(at)];
    const spread = spreadOf(earlier) + spreadOf(later);
    if (spread < best.spread && meanOf(later) > meanOf(earlier) === isRise)
      best = { day: later[0]?.day ?? null, spread };
  }
  return best.day;
}
