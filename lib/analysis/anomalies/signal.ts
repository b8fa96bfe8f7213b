import type { Money } from "@/lib/usage/pricing/money";
import type { Day } from "./days";

export type Kind = "spike" | "cache_break" | "runaway" | "truncation" | "silent_sender";

/** How a day stands against the usual. "raised" is too weak to start an anomaly, but keeps one going. */
export interface Verdict {
  level: "alarming" | "raised";
  /** The day's cost beyond the usual. Null where the logs could show none, as for failed calls. */
  excess: Money | null;
  /** What happened, to follow the workload's name. */
  cause(): string;
}

/** A day with too little traffic to tell neither ends an anomaly nor adds to it. */
export type Judge = (day: Day) => Verdict | "usual" | "cannot_tell";

export interface Signal {
  /** Tells apart the signals of one kind. */
  name: string;
  kind: Kind;
  /** The page that shows the evidence. */
  page: string;
  /** Learns what is usual from the days before, oldest first. Undefined where they cannot say. */
  learn(history: Day[]): Judge | undefined;
}
