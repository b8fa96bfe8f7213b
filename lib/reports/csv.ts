import { stringify } from "csv-stringify/sync";
import { LedgerError } from "@/lib/errors";
import { takenBy } from "@/lib/options";
import { MAX_PAGE_ROWS } from "@/lib/query/paging";
import { type Ask, type RawOptions, REPORTS, type ReportName } from "./index";
import type { Report } from "./report";
import { fieldsOfTable } from "./schemas";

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

export function csvOf(rows: Row[], columns: string[], withHeader: boolean): string {
  const cells = rows.map((row) => columns.map((column) => cellOf(column, row[column])));
  return stringify(withHeader ? [columns, ...cells] : cells, {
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

/** With no row to go by, the columns are the dimensions that the answer is grouped `by`, then the fields of its type. */
function columnsOfEmpty(name: ReportName, table: string, { by, synthetic }: Row): string[] {
  return [
    ...new Set([...(Array.isArray(by) ? by : []), ...fieldsOfTable(name, table), ...(synthetic ? ["synthetic"] : [])]),
  ];
}

/** One page of one table of an answer. The first page has the header. */
export async function csvPage(ask: Ask, name: ReportName, table: string, given: RawOptions) {
  const { options, rowsPerCsvPage: limit = MAX_PAGE_ROWS }: Report = REPORTS[name];
  const page: Row = await ask(name, takenBy(options, { ...given, limit }));
  const rows = (page[table] as Row[]).map((row) => (page.synthetic ? { ...row, synthetic: true } : row));
  const columns = rows[0] ? Object.keys(rows[0]) : columnsOfEmpty(name, table, page);
  return { text: csvOf(rows, columns, !given.cursor), next: page.next_cursor };
}

/** A whole table, a page at a time. */
export async function* csvPages(pageAt: (cursor: unknown) => ReturnType<typeof csvPage>): AsyncGenerator<string> {
  let cursor: unknown;
  do {
    const { text, next } = await pageAt(cursor);
    yield text;
    cursor = next;
  } while (cursor);
}
