import { dayName, dollars } from "@/lib/format";
import type { Kind } from "./signal";

export const KIND_NAMES: Record<Kind, string> = {
  spike: "Spike",
  cache_break: "Broken cache",
  runaway: "Runaway conversation",
  truncation: "Lost advice",
  silent_sender: "Gone silent",
};

interface Listed {
  kind: Kind;
  day: string;
  last_day: string;
  cause: string;
  excess_usd: string | null;
}

export const daysName = ({ day, last_day }: Listed) =>
  day === last_day ? dayName(day) : `${dayName(day)} – ${dayName(last_day)}`;

/** An anomaly in one line, for a message or the terminal. */
export function anomalyText(anomaly: Listed): string {
  const { kind, cause, excess_usd } = anomaly;
  const excess = kind === "truncation" ? "The extra cut-off advice cost" : "The excess is";
  return `${KIND_NAMES[kind]}, ${daysName(anomaly)}: ${cause}${excess_usd ? ` ${excess} ${dollars(excess_usd)}.` : ""}`;
}
