import type { ImportDefaults, LogRecord } from "./record";

/** What one log said of one record, and what the imports that hold it were told. */
export interface Copy {
  /** `told_apart_as` is the id that it had among others under its logged id, before one of its tags was forgotten. */
  record: LogRecord & { told_apart_as?: string };
  /** A later import has a higher rank. */
  defaults: { rank: number; values: ImportDefaults }[];
}

/** Each value comes from the later defaults where they have one. */
export function overlaid(
  earlier: ImportDefaults | undefined,
  later: ImportDefaults | undefined,
): ImportDefaults | undefined {
  if (!earlier || !later) return earlier ?? later;
  const given = Object.fromEntries(Object.entries(later).filter(([, value]) => value !== undefined));
  return { ...earlier, ...given, tags: later.tags ? { ...earlier.tags, ...later.tags } : earlier.tags };
}

/**
 * Raise this whenever a reader would make something else of the same bytes. Known files are then read again, and
 * what the new reader says of a record replaces what the older ones said.
 */
export const READER_VERSION = 4;

export const readerOf = (record: LogRecord) => record.reader ?? 1;

/** A client's own report of a request, with a cost in dollars and no content. */
export const isEvent = (record: LogRecord) => record.reported_nanodollars !== undefined;

/** Opens the id that a record gets where its log has none. */
export const NO_ID = "noid_";

export const RECORD_FORMAT = 3;

/** A record as a line of JSON that any import can read back. */
export const recordLine = (record: LogRecord) =>
  `${JSON.stringify({ advisor_ledger: RECORD_FORMAT, ...record, reader: record.reader ?? READER_VERSION })}\n`;
