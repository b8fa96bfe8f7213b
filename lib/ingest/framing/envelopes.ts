// Container runtimes and log services wrap each line that a program wrote. This takes the wrapping off, so that
// every reader sees the program's own lines.

import { ascending, getOrCreate } from "@/lib/collections";
import type { JsonObject } from "@/lib/json";
import { isObject, objectOf, objectsOf, parseJson } from "@/lib/json";
import type { FrameSink } from "./framer";
import { Framer } from "./framer";

/** One line of a program's, or a part of one. */
interface Wrapped {
  /** A service may have parsed the line already. */
  content: unknown;
  /** What the service says of the line, such as its time. */
  envelope: JsonObject;
  /** Lines of different streams interleave, and so do their parts. */
  stream?: string;
  goesOn?: boolean;
}

const CRI_LINE = /^(\d{4}-\S+) (stdout|stderr) ([PF])(?: |$)/;
const DOCKER_KEYS = ["log", "stream", "time", "attrs"];

/** Loki lists the newest line first, as `[nanoseconds, text]`. */
function lokiLines({ values, stream }: JsonObject): Wrapped[] {
  const lines = (values as unknown[]).filter(Array.isArray).sort(([a], [b]) => ascending(String(a), String(b)));
  return lines.map(([timestamp, content]) => ({ content, envelope: { timestamp }, stream: JSON.stringify(stream) }));
}
const isLokiStream = (value: JsonObject) => isObject(value.stream) && Array.isArray(value.values);

/** Undefined for a value that is no envelope. */
function linesIn(value: JsonObject): Wrapped[] | undefined {
  if (typeof value.log === "string" && typeof value.stream === "string") {
    const { log, ...envelope } = value;
    // In Docker's own file, only the last part of a line ends in a newline. Collectors strip it, and mark the parts.
    const isDockers = Object.keys(value).every((key) => DOCKER_KEYS.includes(key));
    const goesOn = isDockers ? !log.endsWith("\n") : (value.logtag ?? value._p) === "P";
    return [{ content: log, envelope, stream: value.stream, goesOn }];
  }
  if ("@message" in value) return [{ content: value["@message"], envelope: value }];
  if (typeof value.line === "string" && "timestamp" in value) return [{ content: value.line, envelope: value }];
  if (isLokiStream(value)) return lokiLines(value);
  if (objectOf(value.data).resultType === "streams")
    return objectsOf(objectOf(value.data).result).filter(isLokiStream).flatMap(lokiLines);
  // CloudWatch's API gives each result of an Insights query as a list of fields.
  if (!Array.isArray(value.results) || !Array.isArray(value.results[0])) return undefined;
  const rows = value.results.map((row) => Object.fromEntries(objectsOf(row).map(({ field, value }) => [field, value])));
  return "@message" in rows[0] ? rows.flatMap((row) => linesIn(row) ?? []) : undefined;
}

export interface LineSink extends Omit<FrameSink, "value" | "claimsLine"> {
  /** `envelopes` are what was around the value, innermost first. */
  value(value: unknown, line: number | null, prefix: string, envelopes: JsonObject[]): void;
}

/** Stands between a framer and the readers. What it unwraps is framed again, by a framer for each stream. */
export class Unwrapper implements FrameSink {
  private readonly framers = new Map<string, Framer>();
  /** For the framers inside: the line of the file that is being read, and the envelope on it. */
  private at: { line: number; envelopes: JsonObject[] } = { line: 0, envelopes: [] };

  constructor(private readonly sink: LineSink) {}

  get isSettled() {
    return this.framers.size === 0;
  }

  claimsLine(bytes: Buffer, line: number) {
    const [head, time, stream, part] = CRI_LINE.exec(bytes.toString("latin1", 0, 60)) ?? [];
    if (head)
      this.take({ content: bytes.subarray(head.length), envelope: { time }, stream, goesOn: part === "P" }, line);
    return head !== undefined;
  }

  value(value: unknown, line: number, prefix: string) {
    const lines = isObject(value) ? linesIn(value) : undefined;
    if (!lines) this.sink.value(value, line, prefix, []);
    else for (const wrapped of lines) this.take(wrapped, line);
  }

  skims = (bytes: Buffer, line: number) => this.sink.skims(bytes, line);
  claimsText = (text: string, line: number) => this.sink.claimsText(text, line);
  plainLine = () => this.sink.plainLine();
  broken: FrameSink["broken"] = (...fault) => this.sink.broken(...fault);

  end() {
    for (const framer of this.framers.values()) framer.end();
  }

  private take({ content, envelope, stream = "", goesOn }: Wrapped, line: number) {
    if (typeof content !== "string" && !Buffer.isBuffer(content)) return this.sink.value(content, line, "", [envelope]);
    this.at = { line, envelopes: [envelope] };
    // A whole JSON value needs no more parts, whatever its envelope says.
    const isWhole = !goesOn || (!this.framers.has(stream) && isObject(parseJson(String(content))));
    const framer = getOrCreate(this.framers, stream, () => new Framer(this.inner));
    const bytes = Buffer.from(content);
    framer.push(isWhole && bytes.at(-1) !== 0x0a ? Buffer.concat([bytes, Buffer.from("\n")]) : bytes);
    if (framer.isSettled) this.framers.delete(stream);
  }

  /** A service can carry a container's log in turn, but its lines are whole by then, so the app-log reader opens those. */
  private readonly inner: FrameSink = {
    claimsLine: () => false,
    skims: () => false,
    value: (value, _, prefix) => this.sink.value(value, this.at.line, prefix, this.at.envelopes),
    claimsText: (text) => this.sink.claimsText(text, this.at.line),
    plainLine: this.plainLine,
    broken: (breakage, text, _, prefix) => this.sink.broken(breakage, text, this.at.line, prefix),
  };
}
