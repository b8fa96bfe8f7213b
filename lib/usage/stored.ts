import type { Evidence } from "./advisor-calls";
import type { LineClass, Slice } from "./line";
import type { TimeSource } from "./placement";
import type { LogRecord } from "./record";
import type { Tokens } from "./tokens";

/** A line as the store gives it back. Equal slices and classes are the same object. */
export interface StoredLine {
  slice: Slice;
  class: LineClass;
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
  lines: StoredLine[];
}

export interface StoredConversation {
  name: string;
  known: boolean;
  records: StoredRecord[];
}
