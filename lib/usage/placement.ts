import { timeInId } from "./derive/id-time";
import type { LogRecord } from "./record";

export type TimeSource = "logged" | "given" | "inferred";

/** When a record happened, and in which conversation. */
export interface Placement {
  time: number | null;
  timeSource: TimeSource | null;
  conversation: string;
  /** False where nothing named a conversation, so that the response is its own. */
  conversationKnown: boolean;
  thread: string | null;
  /** The turn goes on in the next response. */
  continuesTurn: boolean;
}

/** What the log says beats what the import was given, which beats what was inferred. */
export function placeRecord(record: LogRecord): Placement {
  const time = record.time ?? record.given?.time ?? timeInId(record.id) ?? timeInId(record.request_id) ?? null;
  const conversation = record.conversation ?? record.given?.conversation ?? record.first_tool_id;
  return {
    time,
    timeSource: time === null ? null : record.time ? "logged" : record.given?.time ? "given" : "inferred",
    conversation: conversation ?? record.id,
    conversationKnown: conversation !== undefined,
    thread: record.thread ?? null,
    continuesTurn: record.stop_reason === "pause_turn" || record.stop_reason === "tool_use",
  };
}
