import { decodeBuffer } from "encoding-sniffer";
import type * as z from "zod";
import { linesOf, unreadable } from "@/lib/admin/table-file";
import { BY_BYTE_ORDER_MARK, type Bytes, readUpTo } from "@/lib/ingest/framing/bytes";
import { columnName, findTable } from "@/lib/ingest/sheet";
import { LIMITS } from "@/lib/limits";
import type { Ledger } from "@/lib/query/ledger";
import { amountReader, BadCell, type billFileOptions, type DateOrder, dayReader } from "./cells";
import { type Charge, storeCharges } from "./charges";

const HEADER_LINE = /^.*usage[_ ]date[_ ]utc.*$/im;
const NOT_A_COST_REPORT =
  "This is not the Console's cost report: it needs the columns usage_date_utc, model and cost_usd. Export it from the Cost page as CSV.";

/** The rows under the header, wherever it is, and however the cells are separated. */
function readRows(text: string) {
  const table = findTable(text, HEADER_LINE);
  if (!table) throw unreadable(NOT_A_COST_REPORT);
  const parsed = linesOf(table, "a quote is never closed.");
  const [first, ...rest] = parsed.map(({ record, line }) => ({
    line,
    cells: record.map((cell) => cell.trim().replace(/^--$/, "")),
  }));
  const names = first?.cells.map(columnName) ?? [];
  if (!names.includes("model") || !(names.includes("cost_usd") || names.includes("list_price_usd")))
    throw unreadable(NOT_A_COST_REPORT);
  const rows = rest.map(({ line, cells }) => {
    if (cells.slice(names.length).some(Boolean)) throw unreadable(`Line ${line}: it has more cells than the header.`);
    const cell = (name: string) => cells[names.indexOf(name)] ?? "";
    return {
      line,
      day: cell("usage_date_utc"),
      workspace: names.includes("workspace") ? cell("workspace").normalize("NFC") || "--" : "",
      model: cell("cost_type") === "web_search" ? "" : cell("model"),
      charged: cell("cost_usd"),
      list: cell("list_price_usd"),
    };
  });
  // A spreadsheet adds blank rows, notes and totals; joined exports repeat the header.
  const isCharge = ({ day, model, charged, list }: (typeof rows)[number]) =>
    columnName(day) !== "usage_date_utc" &&
    (/^\d/.test(day) || ((charged || list) && (model || day) && !/\b(?:sub)?total|^sum\b/i.test(`${day} ${model}`)));
  return { rows: rows.filter(isCharge), delimiter: table.options.delimiter };
}

export function readConsoleCsv(bytes: Buffer, dateOrder?: DateOrder): Charge[] {
  const { rows, delimiter } = readRows(decodeBuffer(bytes, BY_BYTE_ORDER_MARK));
  if (rows.length === 0) throw unreadable("The file has no rows under its header.");
  const readDay = dayReader(
    rows.map((row) => row.day),
    dateOrder,
  );
  const readAmount = amountReader(
    rows.flatMap((row) => [row.charged, row.list]),
    delimiter === ",",
  );
  return rows.map(({ line, day, workspace, model, charged, list }) => {
    try {
      if (!charged && !list) throw new BadCell("it has no amount.");
      if (Math.max(model.length, workspace.length) > LIMITS.labelLength)
        throw new BadCell(`the model or workspace is longer than ${LIMITS.labelLength} characters.`);
      return {
        day: readDay(day),
        workspace,
        model: model || null,
        list: list ? readAmount(list) : null,
        charged: charged ? readAmount(charged) : null,
      };
    } catch (error) {
      throw error instanceof BadCell ? unreadable(`Line ${line}: ${error.message}`) : error;
    }
  });
}

export async function importConsoleCsv(ledger: Ledger, bytes: Bytes, { date_order }: z.output<typeof billFileOptions>) {
  const charges = readConsoleCsv(await readUpTo(bytes, LIMITS.billBytes, "The file"), date_order);
  return storeCharges(ledger, charges);
}
