import { finished } from "node:stream/promises";
import { promisify } from "node:util";
import { CsvError, parse } from "csv-parse";
import { containerOf } from "@/lib/ingest/framing/archive";
import { type Bytes, isUtf8, peek, transcode } from "@/lib/ingest/framing/bytes";
import { Framer } from "@/lib/ingest/framing/framer";
import { findTable } from "@/lib/ingest/sheet";
import { isObject } from "@/lib/json";
import { fieldNamed, type ScoreField, type ScoreFields } from "./score";

/** A row of a file of scores, or why it cannot be read. Without a line, the problem is the whole file's. */
export type Row = { line: number; fields: ScoreFields } | { line: number | null; problem: string };

const HEAD_BYTES = 64 * 1024;
const ROW_CHARACTERS = 1024 * 1024;
const HEADER_LINE = /^(?:.*[,;\t|])?[ "]*conversation[_ -]?id[ "]*(?:[,;\t|].*)?$/im;
const STARTS_AS_JSON = /^\s*(?:\{|\[\s*(?:[{\]]|$))/m;
const SUMMARY_LABEL = /^(?:grand total|(?:sub)?totals?|sum|average|mean|count):?$/i;

const NEEDS_COLUMNS =
  "Scores are CSV or JSON Lines with conversation_id, and passed or score. A CSV names these columns in its header.";
const PACKED = "It is a workbook or an archive. Save the scores as CSV, or unpack them.";

function problemWithHeader(columns: (ScoreField | undefined)[]) {
  const twice = columns.find((field, index) => field && columns.indexOf(field) < index);
  if (twice) return `The header has ${twice} twice.`;
  return columns.includes("passed") || columns.includes("score") ? undefined : NEEDS_COLUMNS;
}

/** Takes a table's rows in order. It gives nothing for a header, or for a spreadsheet's blank rows and totals. */
function tableReader(): (cells: string[], line: number) => Row | undefined {
  let columns: (ScoreField | undefined)[] = [];
  let width = 0;
  let isUsable = false;
  return (cells, line) => {
    // Joined files repeat the header, and may order their columns differently.
    if (cells.some((cell) => cell.length < 20 && fieldNamed(cell) === "conversation_id")) {
      columns = cells.map(fieldNamed);
      width = cells.findLastIndex(Boolean) + 1;
      const problem = problemWithHeader(columns);
      isUsable = !problem;
      return problem ? { line, problem } : undefined;
    }
    const first = cells.find(Boolean);
    if (!isUsable || !first || SUMMARY_LABEL.test(first)) return undefined;
    if (cells.slice(width).some(Boolean))
      return { line, problem: "It has more cells than the header. Put a cell that holds the separator in quotes." };
    const fields: ScoreFields = {};
    columns.forEach((field, index) => {
      if (field) fields[field] = cells[index];
    });
    return { line, fields };
  };
}

/** ="007" is how a file keeps a spreadsheet from reading a cell as a number. */
const plainCell = (cell: string) => cell.trim().replace(/^=?"(.*)"$/s, "$1");

async function* csvRows(bytes: Bytes, table: NonNullable<ReturnType<typeof findTable>>): AsyncGenerator<Row[]> {
  const rows: Row[] = [];
  const readRow = tableReader();
  let nextLine = table.linesAbove + 1;
  const parser = parse({
    ...table.options,
    bom: true,
    from_line: nextLine,
    max_record_size: ROW_CHARACTERS,
    // Rows are taken here, since a stream that fails drops those that it still holds.
    on_record(cells: string[], { lines }) {
      const row = readRow(cells.map(plainCell), nextLine);
      if (row) rows.push(row);
      nextLine = lines + 1;
      return null;
    },
  });
  const write = promisify((chunk: Buffer, done: (error: unknown) => void) => void parser.write(chunk, done));
  const ended = finished(parser.resume());
  ended.catch(() => {});
  try {
    for await (const chunk of bytes) {
      await write(chunk);
      yield rows.splice(0);
    }
    parser.end();
    await ended;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    rows.push({ line: nextLine, problem: "A quote is never closed, or the row is over 1 MB. The rest was not read." });
  }
  yield rows;
}

async function* jsonRows(bytes: Bytes): AsyncGenerator<Row[]> {
  const rows: Row[] = [];
  const reject = (line: number, problem: string) => void rows.push({ line, problem });
  const framer: Framer = new Framer({
    skims: () => false,
    claimsLine: () => false,
    claimsText: () => false,
    plainLine: () => reject(framer.line, "It is not JSON."),
    broken: (_breakage, _text, line) => reject(line, "It starts as JSON and does not parse."),
    value(value, line) {
      if (!isObject(value)) return reject(line, "It is not a JSON object.");
      const known = Object.entries(value).flatMap(([key, inner]) =>
        fieldNamed(key) ? [[fieldNamed(key), inner]] : [],
      );
      // What is left of a wrapper once its list has been read is no row.
      const isWrapper = Object.values(value).some((inner) => Array.isArray(inner) && inner.length === 0);
      if (known.length > 0 || !isWrapper) rows.push({ line, fields: Object.fromEntries(known) });
    },
  });
  for await (const chunk of bytes) {
    framer.push(chunk);
    yield rows.splice(0);
  }
  framer.end();
  yield rows;
}

/** The rows of a CSV or JSON file of any size, some at a time. */
export async function* scoreRows(source: Bytes): AsyncGenerator<Row[]> {
  const raw = await peek(source, HEAD_BYTES);
  if (containerOf(raw.head)) return yield [{ line: null, problem: PACKED }];
  const { head, bytes } = isUtf8(raw.head) ? raw : await peek(transcode(raw.bytes), HEAD_BYTES);
  const start = new TextDecoder().decode(head);
  const table = findTable(start, HEADER_LINE);
  const jsonAt = start.search(STARTS_AS_JSON);
  if (table && (jsonAt < 0 || jsonAt > start.length - table.text.length)) yield* csvRows(bytes, table);
  else if (jsonAt >= 0) yield* jsonRows(bytes);
  else yield [{ line: null, problem: NEEDS_COLUMNS }];
}
