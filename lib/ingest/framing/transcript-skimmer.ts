const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
/** How much of a line's start or end shows what it is. */
const EDGE_BYTES = 400;

/** Messages are chained by `parentUuid`. These kinds of them hold no response. */
const SILENT_HEAD =
  /^\{"parentUuid":[^{]*?"(?:type":"user","message":\{"role":"user",|attachment":\{(?!"type":"model_call")|type":"system","subtype":"(?!compact))/;
const SESSION_LAST = new RegExp(String.raw`,"sessionId":"([\w-]+)","version":${STRING}(?:,"\w+":${STRING})*\}\r?$`);
/** Older versions name the session before the message. */
const SESSION_FIRST = /^\{[^{]*,"sessionId":"([\w-]+)"/;
const STAMP_LAST = /,"uuid":"[\w-]*","timestamp":"[^"\\]*"\}\r?$/;
/** Part of how every message opens. Further in, it shows that another line has run into a torn one. */
const LINE_OPENING = 'Uuid":';
const OPENING_BYTES = Buffer.from(LINE_OPENING);

/** Short lines about the session's title, mode and the like. The pattern covers all of one, so a torn one fails it. */
const NOTE = new RegExp(
  String.raw`^\{"type":"(?:last-prompt|ai-title|(?:permission-)?mode|pr-link|queue-operation)"(?:,"\w+":(?:${STRING}|\d+))+\}\r?$`,
);
const LONGEST_NOTE = 2000;
const SNAPSHOT_HEAD = '{"type":"file-history-snapshot",';
const SNAPSHOT_TAIL = /\},"isSnapshotUpdate":(?:true|false)\}\r?$/;

const ASSISTANT_HEAD =
  /^\{"parentUuid":(?:null|"[\w-]*"),([^{]*"message":\{[^{[]*"id":"msg_[^{[]*"content":\[)(?:\{"type":"(?:text|thinking)",|(\{"type":"tool_use","id":"[\w-]*","name":"[\w-]*"),"input":)/;
const CONTENT_END = '}],"stop_reason":';
const NEXT_BLOCK = '},{"';
const STAMP = /,"uuid":"[\w-]*","timestamp":"([\d-]{10}T\d\d:[0-5]\d:[0-5]\d\.\d{3}Z)"/;
const UP_TO_THE_MINUTE = "2026-11-02T10:00".length;

/** A line that holds no response; one that says nothing new of its response; or a line's JSON without its text. */
export type Skimmed = "other" | "repeat" | { json: string };

// Latin-1 is a plain copy, and leaves every byte where it was.
const headOf = (line: Buffer) => line.toString("latin1", 0, EDGE_BYTES);
const tailOf = (line: Buffer) => line.toString("latin1", Math.max(0, line.length - EDGE_BYTES));

function isOutsideChain(line: Buffer): boolean {
  if (headOf(line).startsWith(SNAPSHOT_HEAD))
    return SNAPSHOT_TAIL.test(tailOf(line)) && !line.includes(SNAPSHOT_HEAD, 1);
  if (line.length > LONGEST_NOTE) return false;
  const text = line.toString("latin1");
  return NOTE.test(text) && !text.includes("_tokens");
}

/**
 * Nearly all of a Claude Code transcript is text that is never kept, and parsing it would be most of an import.
 * This passes over it in lines of exactly the known shape. Any other line, torn ones too, is left to be parsed whole.
 */
export class TranscriptSkimmer {
  private latest: { head: string; beforeStamp: string; afterStamp: string; time: string } | undefined;

  /** The first message of a session says where it began, so none is passed over until that is known. */
  constructor(private readonly hasProject: (sessionId: string) => boolean) {}

  skim(line: Buffer): Skimmed | undefined {
    // The first letters of "type" and "parentUuid", which spare other logs a closer look.
    if (line[2] === 0x74 && line[3] === 0x79) return isOutsideChain(line) ? "other" : this.forget();
    if (line[2] !== 0x70) return this.forget();
    const head = headOf(line);
    if (!SILENT_HEAD.test(head)) return this.skimAssistant(line.toString("latin1"));
    const tail = tailOf(line);
    const sessionId = (SESSION_LAST.exec(tail) ?? (STAMP_LAST.test(tail) ? SESSION_FIRST.exec(head) : null))?.[1];
    return sessionId && this.hasProject(sessionId) && !line.includes(OPENING_BYTES, 16) ? "other" : this.forget();
  }

  /** Call where the latest line gave no record, so that one like it is not taken for a repeat. */
  forget(): undefined {
    this.latest = undefined;
  }

  private skimAssistant(text: string): Skimmed | undefined {
    const opening = ASSISTANT_HEAD.exec(text);
    if (!opening) return this.forget();
    const [head, toolCall] = [opening[1] as string, opening[2]];
    // Where a tool's input holds the same signs, what is left does not parse, and the line is then read whole.
    const contentEnd = text.indexOf(CONTENT_END, opening[0].length);
    if (contentEnd < 0) return this.forget();
    const content = text.slice(opening[0].length, contentEnd);
    const rest = text.slice(contentEnd + 1);
    const stamp = STAMP.exec(rest);
    if (!stamp || content.includes(NEXT_BLOCK) || content.includes(LINE_OPENING)) return this.forget();

    const time = stamp[1] as string;
    const beforeStamp = rest.slice(0, stamp.index);
    const afterStamp = rest.slice(stamp.index + stamp[0].length);
    const { latest } = this;
    // Of a response's equal lines, only the earliest time counts. Lines a minute apart can be two responses.
    const isLater = latest && time >= latest.time && time.startsWith(latest.time.slice(0, UP_TO_THE_MINUTE));
    const isSame = isLater && latest.head === head && latest.beforeStamp === beforeStamp;
    if (isSame && latest.afterStamp === afterStamp && !toolCall) return "repeat";
    this.latest = { head, beforeStamp, afterStamp, time };
    const json = `{"parentUuid":null,${head}${toolCall ? `${toolCall}}` : ""}${rest}`;
    const isAscii = Buffer.byteLength(json) === json.length;
    return { json: isAscii ? json : Buffer.from(json, "latin1").toString() };
  }
}
