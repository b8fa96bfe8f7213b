import type { Evidence } from "./derive/advisor-calls";
import type { TimeSource } from "./placement";
import type { LogRecord } from "./record";
import type { Labels, RowKind } from "./row";
import type { Tokens } from "./tokens";

/** A line as the store gives it back. Equal slices and classes are the same object. */
export interface StoredRow {
  labels: Labels;
  kind: RowKind;
  tokens: Tokens;
  /** Its response's time. */
  time: number | null;
  evidence: Evidence | null;
  calledAt: number | null;
  waitMs: number | null;
}

export interface StoredRecord {
  id: string;
  kind: LogRecord["kind"];
  thread: string | null;
  time: number | null;
  timeSource: TimeSource | null;
  continuesTurn: boolean;
  rows: StoredRow[];
}

export interface StoredConversation {
  name: string;
  known: boolean;
  records: StoredRecord[];
}
