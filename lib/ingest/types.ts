import type { ImportDefaults, LogRecord } from "@/lib/usage/record";
import type { Score } from "@/lib/usage/score";
import type { FileReport, Place } from "./file-report";
import type { ResumePoint } from "./log-file";

export type Via = "cli" | "upload" | "live" | "sample";
export type ImportStatus = "running" | "done" | "interrupted";

export interface ImportHeading {
  name: string;
  via: Via;
  defaults?: ImportDefaults;
}

/** A record, and where a log had it. */
export interface LoggedCopy extends Place {
  record: LogRecord;
  /** The record as `bodyOf` writes it, where that is at hand already. */
  body?: string;
}

/** What lets a later import pass over a file, or read only what was appended. */
export interface Bookmark {
  /** Size, times and inode. Null where the file changed too recently for its times to prove anything. */
  stamp: string | null;
  resume?: { offset: number; checksum: number } & ResumePoint;
  /** For the whole file, earlier reads included. */
  report: FileReport;
}

/** One reading of a file, or of what was appended to it since the one before. Imports share them. */
export interface EarlierRead {
  id: number;
  bookmark: Bookmark;
}

/** A stretch of one file. A file's parts come in order, and the last has `end`. */
export interface FilePart {
  /** Tells this file from the import's others. */
  serial: number;
  name: string;
  /** The earlier read that this one adds to. */
  baseId?: number;
  copies: LoggedCopy[];
  end?: { cacheKey?: string; bookmark: Bookmark };
}

export interface ScoreCounts {
  scores_stored: number;
  /** Scores that took the place of a different value. */
  scores_replaced: number;
  /** Scores whose conversation was in no log when they arrived. */
  scores_unmatched: number;
}

/** What an import did. The counts of scores are present only where it was sent some. */
export interface ImportSummary extends Partial<ScoreCounts> {
  responses_new: number;
  responses_known: number;
  /** Known responses whose user, tags, model, time or conversation this import's defaults corrected. */
  responses_changed: number;
  /** New responses that have no id, and equal earlier ones but for the time that this import gave them. */
  responses_alike: number;
  /** Responses that were left out, since they are older than what is kept. */
  responses_pruned: number;
  /** Results of `claude -p` runs, whose totals can hold more than their responses. */
  runs: number;
  files_read: number;
  files_skipped: number;
  lines_skipped: number;
  rejected_count: number;
  rejected: { file: string; line: number | null; reason: string }[];
  /** `line` is in the first of the files. */
  notices: { code: string; message: string; files: string[]; file_count: number; line?: number }[];
}

export type RecordCounts = Pick<
  ImportSummary,
  "responses_new" | "responses_known" | "responses_changed" | "responses_alike" | "responses_pruned" | "runs"
>;

/** Where an import's records go: this machine's store, or a server. */
export interface Destination {
  copiesPerWrite?: number;
  recall(cacheKey: string): Promise<EarlierRead | undefined>;
  /** Counts earlier reads of unchanged files as this import's own. */
  reuse?(readIds: number[]): Promise<void>;
  write(parts: FilePart[]): Promise<void>;
  counts(): Promise<RecordCounts>;
  /** Resolves once the summary, and all that was written before it, is durable. */
  conclude?(summary: ImportSummary, status: "running" | "done"): Promise<void>;
  interrupt?(reason: string): Promise<void>;
}

/** What a sender posted at once. */
export interface LiveBatch {
  heading: ImportHeading;
  copies: LoggedCopy[];
  report: FileReport;
}

export interface ScoreDestination {
  /** Each takes the place of any earlier one of its conversation and name. */
  writeScores(scores: Score[]): Promise<void>;
  scoreCounts(): Promise<ScoreCounts>;
}
