import type { NoticeCode } from "@/lib/ingest/file-report";
import type { JsonObject } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";

export interface SessionSoFar {
  project?: string;
  /** When the main thread's latest response began. */
  lastResponseAt?: number;
}

/** What the readers of one file share. */
export interface ReaderContext {
  emit(record: LogRecord): void;
  /** The value is about something else. */
  skip(): void;
  notice(code: NoticeCode): void;
  /** Takes a logged time; one without an offset is UTC, and the import says so. */
  time(value: unknown, field: string): number | undefined;
  /** Gives an id to a record that has none: its request's, else one from its facts and its place among equal ones. */
  identify(record: LogRecord, facts: unknown): void;
  /** What the file has shown of each session so far. It is kept for when the file has grown. */
  readonly sessions: Map<string, SessionSoFar>;
  /** Reads one of several records in a value, so that its rejection spares the rest. False where `read` gave false. */
  attempt(read: () => unknown): boolean;
  /** Offers a value found inside another to the readers. Returns whether one knew it. */
  read(value: JsonObject, envelopes: JsonObject[]): boolean;
}

/** Reads one log format. A reader lives for one file. */
export interface Reader {
  /** Returns false for a value of another format. `envelopes` are the objects around it, innermost first. */
  read(value: JsonObject, envelopes: JsonObject[]): boolean;
  /** True while later lines depend on earlier ones, so that a grown file must be read from its start. */
  remembers?(): boolean;
  /** The file has ended. */
  end?(): void;
}

export type ReaderFactory = (context: ReaderContext) => Reader;
