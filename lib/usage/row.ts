import type { Evidence, Outcome } from "./derive/advisor-calls";
import type { AdvisorOptions, Tags } from "./record";
import type { Tokens } from "./tokens";

export const ROLES = ["executor", "advisor", "compaction", "other", "unattributed"] as const;
export type Role = (typeof ROLES)[number];

export const SOURCES = ["api", "claude_code", "managed_agents"] as const;
export type Source = (typeof SOURCES)[number];

/** The prompt sizes at which some model's price steps up. A new one needs the stored lines derived again. */
export const SIZE_STEPS = [200_000, 100_000] as const;
export type SizeStep = (typeof SIZE_STEPS)[number];

/** The facts that, with a date, settle a line's rates. Models stand as logged, so that a later price can match them. */
export interface RateKey {
  role: Role;
  model: string | null;
  batch?: true;
  usOnly?: true;
  fast?: true;
  regional?: true;
  promptOver?: SizeStep;
  /** An attempt declined before any output: its refusal category. */
  declined?: string;
}

/** What sort of line this is. Lines of one class and slice are summed together. */
export interface RowKind extends RateKey {
  /** The top-level `usage` leaves this line out. */
  hidden?: true;
  /** The line is an advisor call without an iteration, so it has no tokens. */
  tokenless?: true;
  outcome?: Outcome;
  errorCode?: string;
  cap?: number;
}

/** Whose traffic a line is, and under which settings it ran. */
export interface Labels {
  source: Source;
  project?: string;
  branch?: string;
  subagent?: true;
  tags?: Tags;
  executor?: string;
  advisor?: string;
  /** Present where the request was logged. */
  options?: AdvisorOptions;
  offered?: true;
  effort?: string;
  priority?: true;
  thinking?: true;
  clearThinking?: "all" | "some";
  /** The role and model of each iteration in the response, so that a filter on them can count responses. */
  parts: [Role, string | null][];
}

/** One row of the ledger: an iteration, a run's remainder, or an advisor call that has no iteration. */
export interface UsageRow {
  labels: Labels;
  kind: RowKind;
  tokens: Tokens;
  evidence: Evidence | null;
  calledAt: number | null;
  waitMs: number | null;
}

/** Advice that cost something the log does not show. */
export const isUnmetered = (row: RowKind) =>
  Boolean(row.tokenless) && row.outcome !== "failed" && row.outcome !== "unanswered";

/** Only API callers can set the advisor's cap, caching and `max_uses`. */
export const hasAdvisorOptions = ({ source }: { source: Source }) => source === "api";
