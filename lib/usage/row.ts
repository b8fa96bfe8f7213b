import type { LoggedLabels } from "./dimensions";
import type { Region } from "./pricing/model-id";
import type { AdvisorOptions, LogRecord, Tags } from "./record";
import type { MissedTokens, Tokens } from "./tokens";

export const ROLES = ["executor", "advisor", "compaction", "other", "unattributed"] as const;
export type Role = (typeof ROLES)[number];

export const SOURCES = ["api", "claude_code", "managed_agents"] as const;
export type Source = (typeof SOURCES)[number];

export const OUTCOMES = ["answered", "truncated", "failed", "unanswered", "unknown"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Why a call counts as truncated. */
export type Evidence = "stop_reason" | "marker" | "output_at_cap";

export const API_MISS_CAUSES = ["system_changed", "tools_changed", "messages_changed"] as const;
export type MissCause =
  "never_cached" | "model_changed" | "expired" | (typeof API_MISS_CAUSES)[number] | "prefix_changed";

/** The prompt sizes at which some model's price steps up. A new one needs a new DERIVE_VERSION. */
export const SIZE_STEPS = [200_000, 100_000] as const;
export type SizeStep = (typeof SIZE_STEPS)[number];

/** The facts that, with a date, settle a row's rates. Models stand as logged, so that a later price can match them. */
export interface RateKey {
  role: Role;
  model: string | null;
  batch?: true;
  usOnly?: true;
  fast?: true;
  region?: Region;
  promptOver?: SizeStep;
  /** An attempt declined before any output: its refusal category. */
  declined?: string;
}

/** What the first row of a record says of all of it, so that a sum of rows can count responses. */
export interface Opening {
  /** The role and model of each of its rows that has tokens, and whether it ran in fast mode. */
  parts: [role: Role, model: string | null, fast?: true][];
  unfinished?: true;
  /** The response is known only from logs that leave the advisor's cost out. */
  dropsAdvisor?: true;
  /** How many of the subagents that it started are in no log. */
  missingSubagents?: number;
  /** The record is what a run used beyond responses that are counted already, so it is no further response. */
  remainderOnly?: true;
}

export type RepeatCause =
  /** The row is part of a running total whose earlier runs cannot be found. */
  | "earlier_run"
  /** The row is from a run's plain output, whose responses a fork's transcript could hold with nothing to show that. */
  | "plain_output"
  /** The row's log has no id that another log of the same response would have. */
  | "no_shared_id"
  /** The record has no id or time, and equals one that another import gave another time. */
  | "other_time";

/** What sort of row this is. Rows of one kind are summed together. */
export interface RowKind extends RateKey {
  /** The top-level `usage` leaves this row out. */
  hidden?: true;
  /** A call that has no iteration, and so no tokens. */
  tokenless?: true;
  /** The request went through Bedrock or Vertex, and so is on no bill of Anthropic's. */
  cloud?: true;
  /** The row sums several passes, so the size of a prompt is unknown. */
  summed?: true;
  /** The row is from an event whose dollars show no advice, so although `summed`, it is a single pass. */
  onePass?: true;
  /** Why the same spend may be stored a second time. */
  mayRepeat?: RepeatCause;
  /** What its log leaves out is in the total all the same, through a run's totals or a client's own figure. */
  covered?: true;
  /** How many responses that a sender lost this row stands for. */
  lost?: number;
  /** A cost that a client reported beyond the tokens that it showed. */
  reported?: true;
  outcome?: Outcome;
  errorCode?: string;
  cap?: number;
  miss?: MissCause;
  opens?: Opening;
}

/** The models and settings that a row ran under. There are few of these, however large the traffic. */
export interface Setup {
  source: Source;
  subagent?: true;
  executor?: string;
  advisor?: string;
  /** Present where the request was logged. */
  options?: AdvisorOptions;
  offered?: true;
  enforced?: LogRecord["enforced"];
  priority?: true;
  thinking?: true;
  clearThinking?: "all" | "some";
}

/** Whose traffic a row is. Users choose these names, so there may be one for every response. */
export type Names = LoggedLabels & {
  tags?: Tags;
  /** The markers of its forgotten values, by dimension. */
  forgotten?: Record<string, string>;
};

export type Labels = Setup & Names;

/** One row of the ledger: an iteration, a run's remainder, or a call that has no iteration. */
export interface UsageRow {
  labels: Labels;
  kind: RowKind;
  tokens: Tokens;
  /** The time of the row's record. */
  time: number | null;
  evidence: Evidence | null;
  calledAt: number | null;
  waitMs: number | null;
  /** Present where `kind.miss` is. */
  missed?: MissedTokens;
}

/** True of the one row of each response by which it is counted. */
export const countsAsResponse = (kind: RowKind | undefined) => kind?.opens !== undefined && !kind.opens.remainderOnly;

/** A call that cost something the log does not show. */
export const isUnmetered = (kind: RowKind) =>
  Boolean(kind.tokenless) && !kind.lost && kind.outcome !== "failed" && kind.outcome !== "unanswered";

/** A plain output repeats only a transcript, so a total marks it only where the store has some. */
export const mayRepeatAnyLog = ({ mayRepeat }: RowKind) => mayRepeat !== undefined && mayRepeat !== "plain_output";

/** Only API callers can set the advisor's cap, caching and `max_uses`. */
export const hasAdvisorOptions = ({ source }: { source: Source }) => source === "api";
