import { LINES_APART_MS } from "@/lib/ingest/collector";

const USER_HEAD = /^\{"parentUuid":[^{]*"type":"user","message":\{"role":"user",/;
const USER_TAIL = /,"(?:sessionId|version|gitBranch|slug|timestamp)":"[^"\\]*"\}\r?$/;
/** Part of how every transcript line opens. Further in, it shows that another line has run into a torn one. */
const LINE_OPENING = 'Uuid":';
const OPENING_BYTES = Buffer.from(LINE_OPENING);

const ASSISTANT_HEAD =
  /^\{"parentUuid":(?:null|"[\w-]*"),([^{]*"message":\{[^{[]*"id":"msg_[^{[]*"content":\[)\{"type":"(?:text|thinking|tool_use)",/;
const CONTENT_END = '}],"stop_reason":';
const NEXT_BLOCK = '},{"';
const STAMP = /,"uuid":"[\w-]*","timestamp":"([\d-]{10}T\d\d:[0-5]\d:[0-5]\d\.\d{3}Z)"/;
const NOT_ASCII = /[\x80-\xff]/;

/** A `user` line, which holds no response; a line that says nothing new; or a line's JSON without its text. */
export type Skimmed = "user" | "repeat" | { json: string };

function isUserLine(line: Buffer): boolean {
  return USER_TAIL.test(line.toString("latin1", Math.max(0, line.length - 160))) && !line.includes(OPENING_BYTES, 16);
}

/**
 * Nearly all of a Claude Code transcript is text that is never kept, and parsing it would be most of an import.
 * This passes over it in lines of exactly the known shape. Any other line, torn ones too, is left to be parsed whole.
 */
export class TranscriptSkimmer {
  private latest: { head: string; beforeStamp: string; afterStamp: string; time: number } | undefined;

  skim(line: Buffer): Skimmed | undefined {
    if (line[2] !== 0x70) return this.forget();
    // Latin-1 is a plain copy, and leaves every byte where it was.
    if (USER_HEAD.test(line.toString("latin1", 0, 260))) return isUserLine(line) ? "user" : this.forget();
    const text = line.toString("latin1");
    const [opening, head] = ASSISTANT_HEAD.exec(text) ?? [];
    const contentEnd = head ? text.lastIndexOf(CONTENT_END) : -1;
    if (!opening || !head || contentEnd < opening.length) return this.forget();
    const content = text.slice(opening.length, contentEnd);
    const rest = text.slice(contentEnd + 1);
    const stamp = STAMP.exec(rest);
    if (!stamp || content.includes(NEXT_BLOCK) || content.includes(LINE_OPENING)) return this.forget();

    const [whole, timestamp = ""] = stamp;
    const time = Date.parse(timestamp);
    const [beforeStamp, afterStamp] = [rest.slice(0, stamp.index), rest.slice(stamp.index + whole.length)];
    const { latest } = this;
    // Of a response's equal lines, only the earliest time counts.
    const isLater = latest && time >= latest.time && time - latest.time < LINES_APART_MS;
    if (isLater && latest.head === head && latest.beforeStamp === beforeStamp && latest.afterStamp === afterStamp)
      return "repeat";
    this.latest = { head, beforeStamp, afterStamp, time };
    const json = `{"parentUuid":null,${head}${rest}`;
    return { json: NOT_ASCII.test(json) ? Buffer.from(json, "latin1").toString() : json };
  }

  /** Call where the latest line gave no record, so that one like it is not taken for a repeat. */
  forget(): undefined {
    this.latest = undefined;
  }
}
