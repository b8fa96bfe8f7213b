import { READER_VERSION } from "./copy";
import type { LogRecord } from "./record";

export const RECORD_FORMAT = 3;

/** A record as a line of JSON that any import can read back. */
export const recordLine = (record: LogRecord) =>
  `${JSON.stringify({ advisor_ledger: RECORD_FORMAT, ...record, reader: record.reader ?? READER_VERSION })}\n`;
