import { isObject, nestsDeeperThan, parseJson } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { LineSplitter } from "./line-splitter";
import { holdsRecords } from "./lists";
import { CLOSE_BRACE, CLOSE_BRACKET, OPEN_BRACE, OPEN_BRACKET, OpenValue, QUOTE } from "./open-value";
import { hasTornCounts, isBeingWritten } from "./torn";

export type Breakage = "invalid" | "torn" | "too_large" | "too_deep" | "cut_off";

/** `prefix` is the text before a value on its line, such as a logger's time or the "data:" of a stream. */
export interface FrameSink {
  /** Sees each line that starts with a digit. Returns true where it has taken the line as a container runtime's. */
  claimsLine(bytes: Buffer, line: number): boolean;
  /** Returns true where it has dealt with a whole line by a quicker way than parsing all of it. */
  skims(bytes: Buffer, line: number): boolean;
  value(value: unknown, line: number, prefix: string): void;
  /** Sees the start of any text. Returns true where no JSON should be looked for in it. */
  claimsText(text: string, line: number): boolean;
  plainLine(): void;
  broken(breakage: Breakage, text: string, line: number, prefix: string): void;
}

const COMMA = 0x2c;
const PREFIX_BYTES = 600;
const JSON_AFTER_TEXT = /\{\s*(?:"|$)|"\{\\"/;
const LIST_START = /^\[\s*(?:[{["\]]|null|$)/;

/** Blanks, commas between items, a byte-order mark (also mid-file, after `cat`), and the NULs that a crash leaves. */
const isGap = (byte: number) => byte <= 0x20 || byte === COMMA || byte === 0xef || byte === 0xbb || byte === 0xbf;

const isDigit = (byte: number) => byte >= 0x30 && byte <= 0x39;

function skipGaps(piece: Buffer, from: number): number {
  let at = from;
  while (at < piece.length && isGap(piece[at] as number)) at++;
  return at;
}

/** Finds the JSON values in UTF-8 bytes: lines, indented objects, lists of any size, and values after text. */
export class Framer {
  line: number;
  private readonly splitter = new LineSplitter((piece, opens, closes) => this.takePiece(piece, opens, closes));
  private value: OpenValue | undefined;
  /** An object set aside while the records of its list go by. */
  private wrapper: { value: OpenValue; lists: number } | undefined;
  private openLists = 0;
  private indent = 0;
  private prefix = "";
  private lineHadValue = false;
  private restIsIgnored = false;

  constructor(
    private readonly sink: FrameSink,
    firstLine = 1,
  ) {
    this.line = firstLine;
  }

  /** True where a new Framer could take over. */
  get isSettled() {
    return this.splitter.isBetweenLines && !this.value && this.openLists === 0;
  }

  push(chunk: Buffer) {
    this.splitter.push(chunk);
  }

  end() {
    this.splitter.end();
    if (this.value) this.abandon(this.value, isBeingWritten(this.value.text()) ? "cut_off" : "invalid");
    else if (this.openLists > 0) this.sink.broken("cut_off", "", this.line, "");
  }

  private takePiece(piece: Buffer, opensLine: boolean, closesLine: boolean) {
    let at = opensLine ? this.openLine(piece, closesLine) : 0;
    while (at < piece.length && !this.restIsIgnored) {
      at = this.value ? this.continueValue(this.value, piece, at) : this.startNext(piece, skipGaps(piece, at));
    }
    if (!closesLine) return;
    if (this.value && !this.value.endLine()) this.abandon(this.value, "invalid");
    this.line++;
  }

  /** Returns where reading goes on. */
  private openLine(piece: Buffer, isWhole: boolean): number {
    this.prefix = "";
    this.lineHadValue = this.restIsIgnored = false;
    const start = skipGaps(piece, 0);
    const firstByte = piece[start];
    if (firstByte === undefined) return 0;
    if (!this.value && isDigit(firstByte) && this.sink.claimsLine(piece.subarray(start), this.line))
      return piece.length;
    // A byte-order mark is no indentation.
    this.indent = piece[0] === 0xef ? start - 3 : start;
    if (this.value && !this.value.isContinuedBy(firstByte, this.indent)) this.abandon(this.value, "invalid");
    return !this.value && isWhole && firstByte === OPEN_BRACE && this.takeWholeLine(piece, start) ? piece.length : 0;
  }

  /** Most lines are one whole object, which needs no search for its end. */
  private takeWholeLine(piece: Buffer, start: number): boolean {
    let end = piece.length;
    while (isGap(piece[end - 1] as number)) end--;
    if (piece[end - 1] !== CLOSE_BRACE) return false;
    if (this.sink.skims(piece, this.line)) return true;
    const value = parseJson(piece.toString("utf8", start, end));
    if (value === undefined) return false;
    if (end > 2 * LIMITS.nesting && nestsDeeperThan(value, LIMITS.nesting))
      this.sink.broken("too_deep", "", this.line, "");
    else this.emit(value, this.line, "");
    return true;
  }

  private startNext(piece: Buffer, at: number): number {
    const byte = piece[at];
    if (byte === undefined) return at;
    const isAmongItems = this.openLists > 0 && this.lineHadValue;
    const isQuotedJson = byte === QUOTE && (isAmongItems || piece[at + 1] === OPEN_BRACE);
    if (byte === OPEN_BRACE || isQuotedJson) {
      this.value = new OpenValue(this.line, this.indent, this.prefix);
      this.lineHadValue = true;
      return at;
    }
    if (byte === OPEN_BRACKET && (isAmongItems || LIST_START.test(piece.toString("latin1", at, at + 64)))) {
      this.openList();
      return at + 1;
    }
    if (byte === CLOSE_BRACKET && this.openLists > 0) return this.closeList(at);
    return isAmongItems ? at + 1 : this.takeText(piece, at);
  }

  private openList() {
    this.lineHadValue = true;
    if (++this.openLists <= LIMITS.nesting) return;
    this.sink.broken("too_deep", "", this.line, "");
    this.openLists = 0;
    this.wrapper = undefined;
    this.restIsIgnored = true;
  }

  private closeList(at: number): number {
    if (this.wrapper?.lists !== --this.openLists) return at + 1;
    // The wrapper takes the bracket, and so ends up with an empty list.
    this.value = this.wrapper.value;
    this.wrapper = undefined;
    return at;
  }

  private takeText(piece: Buffer, at: number): number {
    const head = piece.toString("latin1", at, at + PREFIX_BYTES);
    const isClaimed = this.sink.claimsText(head, this.line);
    const jsonStart = isClaimed ? -1 : head.search(JSON_AFTER_TEXT);
    if (!isClaimed && hasTornCounts(piece.subarray(at), jsonStart >= 0)) {
      this.sink.broken("torn", "", this.line, "");
    } else if (jsonStart >= 0) {
      this.prefix += head.slice(0, jsonStart).slice(0, 2 * PREFIX_BYTES - this.prefix.length);
      return at + jsonStart;
    } else if (!isClaimed && !this.lineHadValue) this.sink.plainLine();
    this.restIsIgnored = true;
    return piece.length;
  }

  private continueValue(value: OpenValue, piece: Buffer, from: number): number {
    const at = value.take(piece, from);
    if (value.state === "at_list" && !this.wrapper) {
      this.wrapper = { value, lists: this.openLists++ };
      this.value = undefined;
      this.lineHadValue = true;
    } else if (value.state === "complete") {
      this.lineHadValue = true;
      const parsed = parseJson(value.text());
      if (parsed === undefined) {
        this.abandon(value, "invalid");
        this.restIsIgnored = this.openLists === 0;
      } else {
        this.value = undefined;
        this.emit(parsed, value.line, value.prefix);
      }
    }
    return at;
  }

  private abandon(value: OpenValue, breakage: Breakage) {
    this.value = undefined;
    const cause = value.isTooLarge ? "too_large" : value.isTooDeep ? "too_deep" : breakage;
    this.sink.broken(cause, value.text(), value.line, value.prefix);
  }

  /** Gives a wrapper's records one by one, as they would have come had its list been streamed. */
  private emit(value: unknown, line: number, prefix: string) {
    if (isObject(value)) {
      for (const key in value) {
        const list = value[key];
        if (!Array.isArray(list) || !isObject(list[0]) || !holdsRecords(value, key)) continue;
        for (const item of list) this.emit(item, line, prefix);
        value[key] = [];
      }
    }
    this.sink.value(value, line, prefix);
  }
}
