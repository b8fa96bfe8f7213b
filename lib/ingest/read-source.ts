import { describeError } from "@/lib/errors";
import type { JsonObject } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import type { LogRecord } from "@/lib/usage/record";
import { addRejection, addReport, emptyReport, type FileReport, type Place } from "./file-report";
import { containerOf, gunzip, SIGNATURE_BYTES, UnpackBudget, unzip } from "./framing/archive";
import { type Bytes, isBinary, isProtobuf, isUtf8, peek, readUpTo, transcode } from "./framing/bytes";
import { LogFile, type ResumePoint } from "./log-file";
import { Rejection } from "./parts/fields";
import { fileNameOf } from "./private-names";

/** Claude Code keeps tools' output under tool-results, where a response-shaped object is only a tool's data. */
const NO_LOGS_FOLDER = /(?:^|[/\\])(?:__MACOSX|\.git|node_modules|tool-results)(?:[/\\]|$)/;

/** Bedrock keeps large bodies apart from its log, which has their counts too, but not their ids. */
const BEDROCK_BODIES = /BedrockModelInvocationLogs[/\\].*[/\\]data(?:[/\\]|$)/;
const BINARY_FILE =
  "This is a binary file, such as a picture, and no log. Logs are JSON, saved streams or OTLP exports.";

export const holdsNoLogs = (path: string, folder = "") =>
  NO_LOGS_FOLDER.test(path) || BEDROCK_BODIES.test(`${folder}/${path}`);

export interface RecordSink {
  add(record: LogRecord, place: Place): void;
  /** Awaited between chunks, which is what keeps memory flat. */
  breathe(): Promise<void> | void;
}

export interface SourceOutcome {
  report: FileReport;
  /** Present where what is appended later can be read on its own. */
  resumePoint?: ResumePoint;
}

interface Position {
  inFolder: boolean;
  entry?: string;
  depth: number;
  budget: UnpackBudget;
}

/** Reads a file of any supported form, found from its content. */
export function readSource(bytes: Bytes, inFolder: boolean, sink: RecordSink): Promise<SourceOutcome> {
  const budget = new UnpackBudget();
  async function* counted() {
    for await (const chunk of bytes) {
      budget.packedBytes += chunk.length;
      yield chunk;
    }
  }
  return readAny(counted(), sink, { inFolder, depth: 0, budget });
}

/** Reads what was appended to a plain file, since an earlier pass. */
export function readAppended(bytes: Bytes, resumed: ResumePoint, sink: RecordSink): Promise<SourceOutcome> {
  return readText(bytes, sink, { inFolder: true }, resumed);
}

async function readAny(source: Bytes, sink: RecordSink, position: Position): Promise<SourceOutcome> {
  const report = emptyReport();
  try {
    const { head, bytes } = await peek(source, SIGNATURE_BYTES);
    const container = containerOf(head);
    if (!container) return await readPlain(head, bytes, sink, position);
    if (position.depth >= LIMITS.archiveDepth) {
      throw new Rejection(`Archives are nested deeper than the limit of ${LIMITS.archiveDepth}.`);
    }
    const inside = { ...position, depth: position.depth + 1 };
    if (container === "gzip") return { report: (await readAny(gunzip(bytes, position.budget), sink, inside)).report };
    for await (const { name, bytes: entryBytes } of unzip(bytes, position.budget)) {
      const entry = position.entry ? `${position.entry}/${fileNameOf(name)}` : fileNameOf(name);
      if (holdsNoLogs(name)) report.filesSkipped++;
      else addReport(report, (await readAny(entryBytes, sink, { ...inside, inFolder: true, entry })).report);
    }
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    addRejection(report, { entry: position.entry, line: null }, error.message);
  }
  return { report };
}

async function readPlain(head: Buffer, bytes: Bytes, sink: RecordSink, position: Position): Promise<SourceOutcome> {
  if (!isUtf8(head)) return { report: (await readText(transcode(bytes), sink, position)).report };
  if (isProtobuf(head)) {
    const whole = await readUpTo(bytes, LIMITS.recordBytes, "The protobuf export").catch((error) => {
      throw describeError(error).code === "too_large" ? new Rejection(error.message) : error;
    });
    const { decodeResources } = await import("./framing/protobuf");
    return { report: readValues(decodeResources(whole), sink, position) };
  }
  if (!isBinary(head)) return readText(bytes, sink, position);
  // Whatever carries the file, such as a form with more of them, goes on only once this one has been taken.
  for await (const _ of bytes);
  const report = { ...emptyReport(), filesSkipped: 1 };
  if (!position.inFolder) addRejection(report, { entry: position.entry, line: null }, BINARY_FILE);
  return { report };
}

/** Reads values that were decoded already, and so have no lines. */
export function readValues(
  values: JsonObject[],
  sink: RecordSink,
  { inFolder, entry }: Pick<Position, "inFolder" | "entry">,
): FileReport {
  const file = new LogFile((record, line) => sink.add(record, { entry, line }), entry);
  for (const value of values) file.value(value, null, "");
  return file.finish(inFolder);
}

async function readText(
  bytes: Bytes,
  sink: RecordSink,
  { inFolder, entry }: Pick<Position, "inFolder" | "entry">,
  resumed?: ResumePoint,
): Promise<SourceOutcome> {
  const file = new LogFile((record, line) => sink.add(record, { entry, line }), entry, resumed);
  try {
    for await (const chunk of bytes) {
      file.framer.push(chunk);
      await sink.breathe();
    }
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    // The archive around the text gave out. What was read before that still counts.
    const report = file.finish(true);
    addRejection(report, { entry, line: null }, error.message);
    return { report };
  }
  const { resumePoint } = file;
  return { report: file.finish(inFolder), resumePoint };
}
