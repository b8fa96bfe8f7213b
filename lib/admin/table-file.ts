// What the bill's file and the teams' file share: each is read whole, and stored whole or not at all.

import { type Options, parse } from "csv-parse/sync";
import { LedgerError } from "@/lib/errors";
import type { findTable } from "@/lib/ingest/sheet";

export const unreadable = (message: string) => new LedgerError("unreadable", `${message} Nothing was stored.`);

/** A table's rows from its header on, each with its line in the file. `badQuote` completes "Line N: …". */
export function linesOf(table: NonNullable<ReturnType<typeof findTable>>, badQuote: string, more: Options = {}) {
  try {
    const parsed: { record: string[]; info: { lines: number } }[] = parse(table.text, {
      ...table.options,
      ...more,
      info: true,
    }) as never;
    return parsed.map(({ record, info }) => ({ line: table.linesAbove + info.lines, record }));
  } catch (error) {
    throw unreadable(`Line ${table.linesAbove + Number((error as { lines: number }).lines)}: ${badQuote}`);
  }
}
