import { groupBy } from "@/lib/collections";
import type { DimensionValue } from "@/lib/usage/dimensions";

/** Reading a rollup takes time for each combination of names in it, so there may be only so many. */
export const MOST_COMBINATIONS = 1000;

/** Where the names make too many combinations, the most varied dimensions join those that the rollup leaves out. */
export function dimensionsToLeaveOut(names: DimensionValue[][], leftOut: string[]): string[] {
  const kept = names.map((values) => values.filter(([dimension]) => !leftOut.includes(dimension)));
  if (new Set(kept.map((values) => JSON.stringify(values))).size <= MOST_COMBINATIONS) return leftOut;
  const variety = [...groupBy(kept.flat(), ([dimension]) => dimension)].map(([dimension, own]) => ({
    dimension,
    count: new Set(own.map(([, value]) => value)).size,
  }));
  const { dimension } = variety.reduce((most, next) => (next.count > most.count ? next : most));
  return dimensionsToLeaveOut(kept, [...leftOut, dimension]);
}
