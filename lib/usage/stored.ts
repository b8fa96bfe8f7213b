import type { LogRecord } from "./record";
import type { UsageRow } from "./row";

export type TimeSource = "logged" | "given" | "inferred";

/** A record as `derive` makes it and a store gives it back. From a store, equal kinds are the same object. */
export interface StoredRecord {
  id: string;
  kind: LogRecord["kind"];
  thread: string | null;
  time: number | null;
  timeSource: TimeSource | null;
  /** The turn goes on in the next response. */
  continuesTurn: boolean;
  rows: UsageRow[];
  /** The name of the tool in each of its calls. */
  tools?: string[];
  durationMs?: number;
}

export interface StoredConversation<Record extends StoredRecord = StoredRecord> {
  name: string;
  /** False where nothing named a conversation, so that a response is its own. */
  known: boolean;
  /** In time order, the undated first. */
  records: Record[];
}
