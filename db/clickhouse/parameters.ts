import { hash } from "node:crypto";
import { getOrCreate } from "@/lib/collections";

/** ClickHouse refuses a parameter of over 128 KiB, and a character can take four bytes or be escaped. */
const PIECES = /.{1,30000}/gsu;

/** Collects a statement's parameters. Users' text is only ever one of these. */
export class Parameters {
  readonly values: Record<string, string> = {};
  private readonly names = new Map<string, string>();

  text(value: string): string {
    const pieces = (value.toWellFormed().match(PIECES) ?? [""]).map((piece) => {
      // A fleet's rules come several times in one statement, and are sent once.
      const name = getOrCreate(this.names, piece, () => `p${this.names.size}`);
      this.values[name] = piece;
      return `{${name}:String}`;
    });
    return pieces.length > 1 ? `concat(${pieces})` : pieces.join();
  }

  /** Null becomes the empty text, which stands for "none" throughout this store. */
  texts(values: (string | null)[]): string {
    const json = JSON.stringify(values.map((value) => value?.toWellFormed() ?? ""));
    return `JSONExtract(${this.text(json)}, 'Array(String)')`;
  }

  /** For a list that would make the statement itself too long. */
  numbers(values: number[]): string {
    return `JSONExtract(${this.text(JSON.stringify(values))}, 'Array(UInt64)')`;
  }

  /** SQL for whether a column holds some text, in any case. */
  isIn(column: string, text: string): string {
    return `position(lowerUTF8(${column}), ${this.text(text.toLowerCase())}) > 0`;
  }
}

/** An array of our own numbers. ClickHouse reads them from a string far quicker than from SQL. */
export const numbers = (values: Iterable<number>, type: "UInt64" | "Float64" = "UInt64") =>
  `cast('[${[...values].map(Number)}]', 'Array(${type})')`;

/** 52 bits of a digest, which a JavaScript number holds exactly. */
export const numericDigestOf = (text: string) => Number.parseInt(hash("sha1", text).slice(0, 13), 16);
