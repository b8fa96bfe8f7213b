import { stringify } from "csv-stringify/sync";
import { LedgerError } from "@/lib/errors";
import { MAX_PAGE_ROWS } from "@/lib/query/paging";
import { type Ask, type RawOptions, REPORTS, type ReportName } from "./index";
import type { Report } from "./report";

type Row = Record<string, unknown>;

/** A number is no formula, so a negative amount keeps its sign. */
function cellOf(column: string, value: unknown) {
  if (typeof value === "number" || (column.endsWith("_usd") && !column.startsWith("tag:") && value !== null)) {
    return { toString: () => String(value) };
  }
  if (Array.isArray(value))
    return value.map((item) => (typeof item === "string" ? item : JSON.stringify(item))).join("; ");
  return typeof value === "object" && value !== null ? JSON.stringify(value) : (value?.toString() ?? "");
}

function csvOf(rows: Row[], withHeader: boolean): string {
  const columns = Object.keys(rows[0] ?? {});
  const cells = rows.map((row) => columns.map((column) => cellOf(column, row[column])));
  return stringify(withHeader && rows.length ? [columns, ...cells] : cells, {
    escape_formulas: true,
    cast: { object: (amount) => ({ value: String(amount), escape_formulas: false }) },
  });
}

export function tableOf(name: ReportName, asked: unknown): string {
  const { tables = [] }: Report = REPORTS[name];
  const table = tables.find((candidate) => asked === undefined || candidate === asked);
  if (table) return table;
  throw new LedgerError(
    "invalid_request",
    tables.length ? `table: Use one of ${tables.join(", ")}.` : "This answer has no table for CSV.",
  );
}

/** One table of an answer. A paged list comes whole, a page at a time. */
export async function* csvPages(ask: Ask, name: ReportName, table: string, given: RawOptions): AsyncGenerator<string> {
  let cursor: unknown;
  do {
    const page: Row = await ask(name, { ...given, limit: MAX_PAGE_ROWS, cursor });
    const rows = page[table] as Row[];
    yield csvOf(page.synthetic ? rows.map((row) => ({ ...row, synthetic: true })) : rows, !cursor);
    cursor = page.next_cursor;
  } while (cursor);
}
