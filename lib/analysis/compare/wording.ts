import { OWNER_DIMENSIONS } from "@/lib/analysis/replay";
import { dimensionName, dollars, percent, valueName, withoutSign } from "@/lib/format";
import type { Filter } from "@/lib/query/query";
import { dimensionOf } from "@/lib/usage/dimensions";
import { type Money, shareOf, usd } from "@/lib/usage/pricing/money";
import type { Factor, Usage } from "./factors";

/** What a factor means when it adds to spend, and when it takes from it. */
const CAUSES: Record<Factor, [string, string]> = {
  volume: ["more requests", "fewer requests"],
  prompt_size: ["larger prompts", "smaller prompts"],
  cache: ["fewer cache hits", "better caching"],
  output: ["longer answers", "shorter answers"],
  model: ["a costlier model or rate", "a cheaper model or rate"],
  advisor: ["more spent on advice", "less spent on advice"],
};

/** What each factor means, worded to follow a driver's name. */
const EVENTS: Record<Factor, [string, string]> = {
  volume: [" made more requests", " made fewer requests"],
  prompt_size: ["'s prompts grew", "'s prompts shrank"],
  cache: ["'s caching got costlier", "'s caching got cheaper"],
  output: ["'s answers got longer", "'s answers got shorter"],
  model: [" moved to a costlier model or rate", " moved to a cheaper model or rate"],
  advisor: [" spent more on advice", " spent less on advice"],
};

export const causeName = (factor: Factor, isRise: boolean) => CAUSES[factor][isRise ? 0 : 1];

export function driverName(filter: Filter[]): string {
  const label = filter.at(-1) as Filter;
  if (label.name === "source") return `${filter.length > 1 ? "other " : ""}${valueName(label)} traffic`;
  const [first] = filter;
  if (first?.name === "source" && first.value !== "api") return `${valueName(label)} (${valueName(first)})`;
  const speaksForItself = OWNER_DIMENSIONS.includes(label.name) || dimensionOf(label.name).isModel;
  return speaksForItself ? valueName(label) : `${dimensionName(label.name)} ${valueName(label)}`;
}

const hitRate = ({ cacheRead, prompt }: Usage) => Number(cacheRead) / Number(prompt);

/** Something happens "on" a day, and a new level holds "from" it. */
const on = (text: string) => ({ text, preposition: "on" });
const from = (text: string) => ({ text, preposition: "from" });

/** What a driver did, as in "agent's cache stopped hitting". `isBack` says that it had traffic before the baseline. */
export function eventOf(name: string, factor: Factor, isRise: boolean, before: Usage, after: Usage, isBack: boolean) {
  const unpriced = ({ prompt, pricedPrompt }: Usage) => Number(prompt - pricedPrompt) / Number(prompt);
  if (factor === "volume" && before.requests === 0n) return on(`${name} ${isBack ? "came back" : "became active"}`);
  if (factor === "volume" && after.requests === 0n) return on(`${name} went quiet`);
  if (factor === "model" && Math.abs(unpriced(after) - unpriced(before)) > 0.1)
    return on(`${name} moved ${isRise ? "from" : "to"} a model with no price`);
  if (factor === "cache" && isRise && hitRate(after) < hitRate(before) - 0.05)
    return on(`${name}'s cache ${hitRate(after) < hitRate(before) / 2 ? "stopped hitting" : "began to miss more"}`);
  const text = name + EVENTS[factor][isRise ? 0 : 1];
  return factor === "model" ? on(text) : from(text);
}

/** How an amount moved, as in "rose by $3.00 (10%)", or stands against another filter's. */
export function movementOf(change: Money, baseline: Money, ofFilters: boolean): string {
  const share = shareOf(change, baseline);
  const size = `${dollars(withoutSign(usd(change)))}${share === null ? "" : ` (${percent(Math.abs(share))})`}`;
  return ofFilters
    ? `is ${size} ${change > 0n ? "above" : "below"} the baseline`
    : `${change > 0n ? "rose" : "fell"} by ${size}`;
}
