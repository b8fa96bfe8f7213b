import { DAY_MS } from "@/lib/calendar";
import { isObject, type JsonObject, parseJson, unquoted } from "@/lib/json";
import { LIMITS, megabytes } from "@/lib/limits";
import { NO_ID, READER_VERSION } from "@/lib/usage/copy";
import type { LogRecord } from "@/lib/usage/record";
import { addNotice, addRejection, emptyReport, type FileReport, type NoticeCode } from "./file-report";
import { READERS } from "./formats";
import type { Reader, ReaderContext, SessionSoFar } from "./formats/reader";
import { printedObjectReason } from "./formats/unusable";
import type { LineSink } from "./framing/envelopes";
import { Unwrapper } from "./framing/envelopes";
import { type Breakage, Framer } from "./framing/framer";
import { TranscriptSkimmer } from "./framing/transcript-skimmer";
import { MadeUpIds } from "./made-up-ids";
import { Rejection } from "./parts/fields";
import { readTime, timeInPrefix } from "./parts/time";
import { mentionsCounts, refuseCacheInInput } from "./parts/usage";

const BREAKAGE_REASONS = {
  invalid: "It starts as JSON and does not parse. The line may be torn, or have a stray comma or quote.",
  torn: "It holds token counts and does not parse. The start of the line may be lost.",
  too_large: `The record is larger than the limit of ${megabytes(LIMITS.recordBytes)}.`,
  too_deep: `It nests deeper than the limit of ${LIMITS.nesting} levels.`,
};
const NOT_A_LOG =
  "The file is empty or holds no JSON. Logs are JSON, JSON Lines or saved streams, in UTF-8 or in UTF-16 with a byte-order mark.";

const LOG_SIGNS = /"(?:usage|response|timestamp|sessionId|parentUuid)\\?"|put_?[tT]okens|['"]msg_/;
const STREAM_FIELD = /^(?:event|id|retry):/;
const PREFIX_OF_OTHER_DATA = /(?:request|req|prompt|input|content|text|args|messages|tool\w*)\W*$/i;

export interface ResumePoint {
  line: number;
  sessions: [string, SessionSoFar][];
}

/** Reads one file's UTF-8 bytes into records, and keeps count of what it could not use. */
export class LogFile implements LineSink, ReaderContext {
  readonly framer: Framer;
  private readonly unwrapper = new Unwrapper(this);
  private readonly report = emptyReport();
  private readonly readers: Reader[] = READERS.map((createReader) => createReader(this));
  private readonly madeUpIds = new MadeUpIds();
  readonly sessions: Map<string, SessionSoFar>;
  private line: number | null = null;
  private readonly skimmer = new TranscriptSkimmer((id) => this.sessions.get(id)?.project !== undefined);
  /** By this moment today has ended in every time zone. */
  private readonly tomorrow = Date.now() + DAY_MS;
  private records = 0;
  private hasJson = false;
  private looksLikeLog = false;

  constructor(
    private readonly onRecord: (record: LogRecord, line: number | null) => void,
    private readonly entry?: string,
    private readonly resumed?: ResumePoint,
  ) {
    this.framer = new Framer(this.unwrapper, resumed?.line);
    this.sessions = new Map(structuredClone(resumed?.sessions));
  }

  /** Reading resumes only in files that have shown themselves to be logs. */
  private get hasRecords() {
    return this.records > 0 || this.resumed !== undefined;
  }

  /** Present where lines added to the file can be read without those before them. */
  get resumePoint(): ResumePoint | undefined {
    const remembers = this.madeUpIds.isInUse || this.readers.some((reader) => reader.remembers?.());
    if (!this.hasRecords || !this.framer.isSettled || !this.unwrapper.isSettled || remembers) return undefined;
    return { line: this.framer.line, sessions: [...this.sessions] };
  }

  /** In a folder, a file that is no log is skipped. One that was named on its own is a mistake to point out. */
  finish(inFolder: boolean): FileReport {
    this.framer.end();
    this.unwrapper.end();
    for (const reader of this.readers) reader.end?.();
    const { report } = this;
    if (this.hasRecords || this.looksLikeLog) return { ...report, filesRead: 1 };
    if (inFolder)
      return {
        ...emptyReport(),
        filesSkipped: 1,
        notices: this.hasJson ? report.notices.filter((code) => code !== "cut_off") : [],
      };
    if (report.rejectedCount === 0 && this.hasJson) addNotice(report, "no_responses");
    else if (report.rejectedCount === 0) addRejection(report, { entry: this.entry, line: null }, NOT_A_LOG);
    return { ...report, filesSkipped: 1 };
  }

  skims(bytes: Buffer, line: number) {
    const skimmed = this.skimmer.skim(bytes);
    if (typeof skimmed !== "object") {
      this.hasJson ||= skimmed !== undefined;
      if (skimmed === "other") this.skip();
      return skimmed !== undefined;
    }
    const value = parseJson(skimmed.json);
    const { records } = this;
    if (value !== undefined) this.value(value, line, "");
    if (this.records === records) this.skimmer.forget();
    return value !== undefined;
  }

  value(framed: unknown, line: number | null, prefix: string, envelopes: JsonObject[] = []) {
    this.hasJson = true;
    this.line = line;
    const value = unquoted(framed);
    if (!isObject(value) || (prefix && PREFIX_OF_OTHER_DATA.test(prefix))) return this.skip();
    this.attempt(() => {
      if (this.read(value, prefix ? [{ timestamp: timeInPrefix(prefix) }, ...envelopes] : envelopes)) return;
      refuseCacheInInput(value);
      if (mentionsCounts(value)) this.notice("stray_usage");
      // What is left of a wrapper once its list has been read is no line of its own.
      if (!Object.values(value).some((inner) => Array.isArray(inner) && inner.length === 0)) this.skip();
    });
  }

  attempt(read: () => unknown) {
    try {
      return read() !== false;
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      this.looksLikeLog = true;
      this.reject(this.line, error.message);
      return true;
    }
  }

  claimsText(text: string, line: number) {
    if (STREAM_FIELD.test(text) && !text.includes("{")) return true;
    // Inside JSON that follows the text, such signs are only somebody's words.
    const reason = printedObjectReason(text.split('{"', 1)[0] as string);
    if (reason) {
      this.looksLikeLog = true;
      this.reject(line, reason);
    }
    return reason !== undefined;
  }

  plainLine() {
    this.skip();
  }

  broken(breakage: Breakage, text: string, line: number, prefix: string) {
    const hasLogSigns = LOG_SIGNS.test(text);
    if (prefix && !prefix.startsWith("data:") && !hasLogSigns && breakage !== "too_large") return this.skip();
    // Settings files may be broken too, but they put their first brace on a line of its own.
    const isJsonLine =
      !prefix && breakage === "invalid" && (text.startsWith('{"') || (line === 1 && /^\{[ \t]*\S/.test(text)));
    this.looksLikeLog ||= hasLogSigns || isJsonLine || breakage === "too_large" || breakage === "torn";
    if (breakage === "cut_off") {
      this.hasJson = true;
      this.report.cutOffLine = line;
      return this.notice("cut_off");
    }
    this.reject(line, (!text.startsWith('{"') && printedObjectReason(text)) || BREAKAGE_REASONS[breakage]);
  }

  read(value: JsonObject, envelopes: JsonObject[]) {
    return this.readers.some((reader) => reader.read(value, envelopes));
  }

  emit(record: LogRecord) {
    this.records++;
    record.reader ??= READER_VERSION;
    if (record.id.startsWith(NO_ID) && !record.time && record.usage) this.notice("no_identity");
    if (record.time && record.time > this.tomorrow) this.notice("future");
    this.onRecord(record, this.line);
  }

  skip() {
    this.report.linesSkipped++;
  }

  notice(code: NoticeCode) {
    addNotice(this.report, code);
  }

  time(value: unknown, field: string) {
    const logged = readTime(value, field);
    if (logged?.lacksOffset) this.notice("no_offset");
    return logged?.time;
  }

  identify(record: LogRecord, facts: unknown) {
    this.madeUpIds.assign(record, facts);
  }

  private reject(line: number | null, reason: string) {
    addRejection(this.report, { entry: this.entry, line }, reason);
  }
}
