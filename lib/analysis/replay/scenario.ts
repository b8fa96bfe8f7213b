// The one replay. It prices requests under a scenario, each from the settings that it really ran under.

import { ascending } from "@/lib/collections";
import type { Money } from "@/lib/usage/pricing/money";
import { times } from "@/lib/usage/pricing/money";
import { costOf } from "@/lib/usage/pricing/price-book";
import type { Tokens } from "@/lib/usage/tokens";
import type { Asked, Lever } from "./lever";
import { partsOf } from "./lever";
import { advisorCaching } from "./levers/advisor-caching";
import { callLimits, LIMITS_TRIED } from "./levers/calls";
import { adviceLength } from "./levers/cap";
import { earlierCompaction, SIZES_TRIED } from "./levers/compaction";
import { executorCache } from "./levers/executor-cache";
import { otherModels } from "./levers/models";
import type { Group } from "./traffic";

/** In the order in which they apply. Those that add or drop parts come before those that change their tokens. */
export const LEVERS = [
  callLimits,
  earlierCompaction,
  otherModels,
  executorCache,
  advisorCaching,
  adviceLength,
] as const;

type SettingsOf<One> = One extends Lever<infer Settings> ? (settings: Settings) => void : never;

/** The settings of all levers. Whatever is absent stays as logged. */
export type Scenario = SettingsOf<(typeof LEVERS)[number]> extends (settings: infer All) => void ? All : never;

/** The settings of a scenario that need a replay of their own. Empty for most scenarios, which can share one. */
export function askedBy({ max_uses, per_conversation, alone, compact_at }: Scenario): Asked {
  if (compact_at && (max_uses || per_conversation || alone || !SIZES_TRIED.includes(compact_at)))
    return { compact_at, max_uses, per_conversation, alone };
  return max_uses && !LIMITS_TRIED.includes(max_uses) ? { max_uses } : {};
}

export type Range = [low: Money, high: Money];

export function costUnder(groups: Group[], scenario: Scenario = {}): Range {
  let [low, high] = [0n, 0n];
  for (const group of groups) {
    let parts = partsOf(group.sums);
    for (const lever of LEVERS) parts = lever.apply(parts, group, scenario);
    for (const {
      tokens,
      rates,
      longestOutput = tokens.output,
      dearestFactor,
      end,
      billed = (all: Tokens) => all,
    } of parts) {
      const dearest = costOf(billed({ ...tokens, output: longestOutput }), rates);
      if (end !== 1) low += costOf(billed(tokens), rates);
      if (end !== 0) high += dearestFactor ? times(dearest, dearestFactor) : dearest;
    }
  }
  return [low, high];
}

/** What some settings save on top of others. A negative saving is a cost. */
export function savingOf(groups: Group[], settings: Scenario, base: Scenario = {}): Range {
  const [before, after] = [costUnder(groups, base), costUnder(groups, { ...base, ...settings })];
  return [before[1] - after[1], before[0] - after[0]].sort(ascending) as Range;
}
