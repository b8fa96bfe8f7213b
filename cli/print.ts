import { once } from "node:events";
import Table from "cli-table3";
import { count, dollars, dollarsInDetail, duration, percent, UNKNOWN } from "@/lib/format";

/** A label from a log could otherwise move the cursor, or retitle the window. */
const printable = (text: string) => text.replace(/(?!\n)\p{Cc}/gu, "\uFFFD");

/** Leaves out what is false, so that a line can hang on a condition. */
export function say(...lines: (string | false | null | undefined)[]) {
  for (const line of lines) if (typeof line === "string") console.log(printable(line));
}

export const warn = (line: string) => console.error(printable(line));

export const printJson = (value: unknown) => void process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);

/** Waits for a slow reader, so that memory stays flat. */
export async function printChunks(chunks: AsyncIterable<string | Uint8Array>) {
  for await (const chunk of chunks) if (!process.stdout.write(chunk)) await once(process.stdout, "drain");
}

const NO_BORDERS = Object.fromEntries(
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid"
    .split(" ")
    .map((edge) => [edge, ""]),
);

/** A field's name says what kind of figure it holds. */
function cellOf(field: string, value: unknown, inDetail: boolean): string {
  if (value === null || value === undefined) return UNKNOWN;
  if (Array.isArray(value)) return value.join(", ");
  if (/^\w+_usd$/.test(field)) return (inDetail ? dollarsInDetail : dollars)(String(value));
  if (typeof value !== "number") return String(value);
  return /(?:rate|share|coverage)$/.test(field)
    ? percent(value)
    : field.endsWith("_ms")
      ? duration(value)
      : count(value, 1);
}

export function printTable<Row extends object>(rows: Row[], fields: (keyof Row & string)[], { inDetail = false } = {}) {
  if (rows.length === 0) return;
  const isFigure = (field: keyof Row & string) =>
    /^\w+_usd$/.test(field) || rows.some((row) => typeof row[field] === "number");
  const table = new Table({
    head: fields.map((field) =>
      printable(field.startsWith("tag:") ? field : field.replace(/_(?:usd|ms)$/, "").replaceAll("_", " ")),
    ),
    colAligns: fields.map((field) => (isFigure(field) ? "right" : "left")),
    chars: { ...NO_BORDERS, middle: "  " },
    style: { head: [], border: [], "padding-left": 0, "padding-right": 0 },
  });
  for (const row of rows)
    table.push(fields.map((field) => printable(cellOf(field, row[field], inDetail)).replaceAll("\n", " ")));
  console.log(`${table.toString().replace(/ +$/gm, "")}\n`);
}

export const sayNextPage = (cursor: string | null) =>
  say(cursor && `There are more: add --cursor ${cursor}, or --csv for all.`);
