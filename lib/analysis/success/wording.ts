import { count, percent } from "@/lib/format";
import type { Interval } from "./statistics";

/** A difference between two rates, in percentage points. One that is not zero never reads as zero. */
export function points(share: number): string {
  const size = Math.abs(share) * 100;
  return `${share < 0 && size >= 0.005 ? "−" : ""}${count(size, size < 0.1 ? 2 : size < 1 ? 1 : 0)}`;
}

export const signedPoints = (share: number) => `${share >= 0.00005 ? "+" : ""}${points(share)}`;

export const pointRange = ([low, high]: Interval) => `${points(low)} to ${points(high)}`;

export const rateRange = ([low, high]: Interval) => `${percent(low)} to ${percent(high)}`;

/** As in "18 points (9 to 27)", for a rise and a fall alike. */
export function sizeOfDifference({ difference, interval: [low, high] }: { difference: number; interval: Interval }) {
  const size = points(Math.abs(difference));
  return `${size} ${size === "1" ? "point" : "points"} (${pointRange(difference < 0 ? [-high, -low] : [low, high])})`;
}
