import type {
  Destination,
  ImportHeading,
  ImportStatus,
  ImportSummary,
  LiveBatch,
  ScoreDestination,
  Via,
} from "@/lib/ingest/types";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { ImportDefaults, LogRecord } from "@/lib/usage/record";
import type { Outcome, RowKind, UsageRow } from "@/lib/usage/row";
import type { ScoredConversation } from "@/lib/usage/score";
import type { StoredConversation, StoredRecord, TimeSource } from "@/lib/usage/stored";
import type { MissedTokens, Tokens } from "@/lib/usage/tokens";
import type { Selection, TimeRange } from "./selection";

/** The rows of one kind that share a range of time and the values asked for. */
export interface TokenSum {
  /** The index of the range in the selection. */
  range: number;
  /** As logged, in the order of `groupBy`. */
  values: (string | null)[];
  kind: RowKind;
  rows: number;
  tokens: Tokens;
  missed: MissedTokens;
}

/** A dimension's values, each logged one renamed where there is a map; or a value for each range of the selection. */
export type Grouping = { dimension: string; rename?: Record<string, string> } | { ofRange: (string | null)[] };

/** A group's value for each grouping. */
export type Values = (string | null)[];

/** What each row or token of a kind adds to a score, in the range of this index. */
export type Weigher = (kind: RowKind, range: number) => Partial<Record<"rows" | keyof Tokens, number>>;

export interface Ranking {
  /** Without one, groups are in the order of their values. */
  score?: Weigher;
  /** Divides the score. Groups with nothing to divide by come last. */
  per?: Weigher | "conversation";
  isAscending?: boolean;
  /** Only groups with a value that holds this text. */
  search?: string;
  /** Values that the search finds too, by the names under which pages show them. */
  alsoFound?: string[];
  offset: number;
  limit: number;
}

/** `after` is the cursor of the last row of the page before. */
export interface Page {
  after?: number[];
  limit: number;
}

export type Paged<Row> = Row & { cursor: number[] };

export interface ListedCall extends UsageRow {
  responseId: string;
  conversation: string;
  timeSource: TimeSource | null;
}

export type ConversationOrder = "cost" | "advisor_share" | "calls" | "flags";

export interface Origin {
  import_id: number;
  via: Via;
  imported_at: number;
  file: string;
  line: number | null;
}

export interface FoundResponse extends StoredRecord {
  merged: LogRecord;
  conversation: string;
  origins: Origin[];
}

export interface StoredImport {
  id: number;
  name: string;
  via: Via;
  status: ImportStatus;
  started_at: number;
  /** When it was last written to. */
  heartbeat_at: number;
  given: ImportDefaults | null;
  summary: ImportSummary | null;
  error: string | null;
  /** The logged id of the newest response that a sender sent. */
  lastResponseId?: string | null;
}

/** A program that sends live batches. */
export interface SenderSpan {
  name: string;
  firstHeardAt: number;
  lastHeardAt: number;
  /** The import that holds the sender's batches from the last UTC day on which it sent any. */
  latestImportId: number;
}

/** A dimension with more values than this is no way to split a headline, such as a request's id. */
export const FEW_VALUES = 200;

export interface DimensionInUse {
  name: string;
  /** How many values it has, counted no further than one past FEW_VALUES. */
  values: number;
}

export interface ScoreName {
  name: string;
  scores: number;
  /** How many of the scores name a conversation that is in no log. */
  unmatched: number;
}

export interface ValueToForget {
  dimension: string;
  value: string;
  /** Longer names that hold the value and are someone else's. They stay as they are. */
  spared: string[];
}

/** The questions that a store answers in its own SQL. It speaks of tokens only: money is worked out above it. */
export interface UsageReader {
  /** The one heard last comes first. */
  senderSpans(): Promise<SenderSpan[]>;
  /** The ranges must start and end on quarter hours. Kinds are always kept apart, so `groupBy` has none of theirs. */
  sum(selection: Selection, groupBy: string[]): Promise<TokenSum[]>;
  /** One page of the groups in an order, and how many groups there are. */
  rank(selection: Selection, groupings: Grouping[], ranking: Ranking): Promise<{ groups: Values[]; count: number }>;
  /** How many conversations have a selected row in each group. */
  countConversations(selection: Selection, groupings: Grouping[]): Promise<{ values: Values; conversations: number }[]>;
  /** The values in use as logged, in alphabetical order. */
  values(dimension: string, options?: { search?: string; limit?: number }): Promise<string[]>;
  /** The dimensions that some row has a value of, times and conversations apart. */
  dimensions(): Promise<DimensionInUse[]>;
  /** From the first to the last quarter hour with data in a range. Null where it has none. */
  datedExtent(within?: TimeRange): Promise<TimeRange | null>;
  hasData(): Promise<boolean>;

  /** Advisor calls, newest first and undated last. */
  calls(selection: Selection, page: Page & { outcome?: Outcome }): Promise<Paged<ListedCall>[]>;
  /** Whole conversations that have a selected row, highest first. `search` looks in their names and labels. */
  conversations(
    selection: Selection,
    page: Page & { order: ConversationOrder; search?: string },
  ): Promise<Paged<StoredConversation>[]>;
  findConversation(name: string): Promise<StoredConversation | undefined>;
  /** Whole conversations that have a selected row, one at a time. `advised` keeps to those that offered or consulted the advisor. */
  scan(selection: Selection, only?: "advised"): AsyncIterable<StoredConversation>;

  /** The names that scores have, the one with the most scored conversations first. */
  scoreNames(limit: number): Promise<ScoreName[]>;
  /** As `scan`, for those with a score of that name, in ascending order of task. The unscored can follow them. */
  scanScores(selection: Selection, name: string, also?: "unscored"): AsyncIterable<ScoredConversation>;

  /** Changes whenever a figure might. */
  revision(): Promise<string>;
}

/** All that the logs said, and what follows from it. `lib/ledger` adds these to a store's own answers. */
export interface UsageStore extends UsageReader {
  /** The same records again add nothing. */
  beginImport(heading: ImportHeading): Promise<Destination & ScoreDestination & { id: number }>;
  /** Resolves once a sender's batch is on disk. */
  receive(batch: LiveBatch): Promise<ImportSummary & { id: number }>;
  /** Newest first. */
  imports(page: Page): Promise<Paged<StoredImport>[]>;
  findImports(ids: number[]): Promise<StoredImport[]>;
  /** By its own id, or by the one under which a copy of it was logged. */
  findResponse(id: string): Promise<FoundResponse | undefined>;

  /** Takes back all that only this import said. */
  retract(importId: number): Promise<void>;
  /** Where the value stands, and what forgetting it would do to the settings. */
  previewForget(value: ValueToForget): Promise<{ changes: string[]; isInSettings: boolean; isInLogs: boolean }>;
  /** Puts a marker in the place of one value, in all that is stored and all that will be. Ids and sums stay. */
  forget(value: ValueToForget): Promise<void>;
  forgotten(): Promise<Forgotten>;
  /** The conversations that `prune` would delete. */
  prunable(before: number): AsyncIterable<StoredConversation>;
  prune(before: number): Promise<void>;
  /** The moment before which all has been pruned, if any. */
  keptFrom(): Promise<number | null>;

  /** The jobs that are under way or have broken off. Figures may show a part of their work. */
  unfinishedJobs(): Promise<{ kind: string; name: string; error: string | null }[]>;
  /** Derives all again if another version's rules made the rows. It can be killed and called again. */
  deriveIfOutdated(onProgress?: (share: number) => void): Promise<void>;
  /** That, and all else that is due: new prices, retention, jobs that broke off, and large groups that wait. */
  catchUp(): Promise<void>;
}
