import { isObject, parseJson } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { holdsRecords } from "./lists";

export const QUOTE = 0x22;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;
export const OPEN_BRACKET = 0x5b;
export const CLOSE_BRACKET = 0x5d;
const BACKSLASH = 0x5c;
const SPACE = 0x20;
const LINE_END = Buffer.from("\n");

/** How far into an object a list of records may start. Bounds the cost of asking at every list. */
const WRAPPER_HEAD_BYTES = 16 * 1024;
/** A HAR file has its records one level further in. */
const HAR_HEAD = /^\{\s*"log"\s*:\s*\{.*"entries"\s*:\s*\[\s*$/s;

/**
 * A JSON value being gathered across lines. It only finds where the value ends; `JSON.parse` does the rest.
 * Streaming JSON parsers cannot go on after a bad record, which a log needs above all.
 */
export class OpenValue {
  state: "open" | "complete" | "at_list" = "open";
  spansLines = false;
  private parts: Buffer[] = [];
  private bytes = 0;
  private depth = 0;
  private deepest = 0;
  private inString = false;
  private escaped = false;
  private afterListBracket = false;
  private opensOnItsOwnLine = false;
  private unindented = false;

  constructor(
    readonly line: number,
    private readonly indent: number,
    readonly prefix: string,
  ) {}

  get isTooLarge() {
    return this.bytes > LIMITS.recordBytes;
  }

  get isTooDeep() {
    return this.deepest > LIMITS.nesting;
  }

  text(): string {
    return Buffer.concat(this.parts).toString();
  }

  /** Takes bytes until the value ends or a list of records opens in it, and returns where it stopped. */
  take(piece: Buffer, from: number): number {
    this.state = "open";
    let at = from;
    for (; at < piece.length && this.state === "open"; at++) {
      const byte = piece[at] as number;
      if (this.inString) {
        if (this.escaped) this.escaped = false;
        else if (byte === BACKSLASH) this.escaped = true;
        else if (byte === QUOTE) this.closeString();
      } else if (byte > SPACE) {
        if (this.afterListBracket && byte === OPEN_BRACE && this.opensRecordList(piece.subarray(from, at))) {
          this.state = "at_list";
          this.afterListBracket = false;
          break;
        }
        this.takeStructure(byte);
      }
    }
    this.keep(piece.subarray(from, at));
    return at;
  }

  /** Returns false when the line ended inside a string on the value's first line: a torn JSON line. */
  endLine(): boolean {
    if (!this.spansLines) {
      if (this.inString) return false;
      this.opensOnItsOwnLine = this.bytes < 8 && this.text().trim() === "{";
    }
    this.spansLines = true;
    this.inString = this.escaped = false;
    this.keep(LINE_END);
    return true;
  }

  /** What is inside a value is indented further than its start, so any other line begins the next record. */
  isContinuedBy(firstByte: number, indent: number): boolean {
    if (indent > this.indent || this.unindented) return true;
    if (firstByte === QUOTE && this.opensOnItsOwnLine) this.unindented = true;
    return firstByte === QUOTE || firstByte === CLOSE_BRACE || (firstByte === CLOSE_BRACKET && this.depth > 1);
  }

  private closeString() {
    this.inString = false;
    if (this.depth === 0) this.state = "complete";
  }

  private takeStructure(byte: number) {
    this.afterListBracket = byte === OPEN_BRACKET && this.depth <= 2;
    if (byte === QUOTE) this.inString = true;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.deepest = Math.max(this.deepest, ++this.depth);
    else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --this.depth === 0) this.state = "complete";
  }

  private opensRecordList(latest: Buffer): boolean {
    if (this.bytes + latest.length > WRAPPER_HEAD_BYTES) return false;
    const head = Buffer.concat([...this.parts, latest]).toString();
    if (this.depth > 2) return HAR_HEAD.test(head);
    const key = /"([^"]*)"\s*:\s*\[\s*$/.exec(head)?.[1];
    const parent = parseJson(`${head}]}`);
    return key !== undefined && isObject(parent) && holdsRecords(parent, key);
  }

  private keep(bytes: Buffer) {
    this.bytes += bytes.length;
    if (this.isTooLarge || this.isTooDeep) this.parts.length = 0;
    else this.parts.push(bytes);
  }
}
