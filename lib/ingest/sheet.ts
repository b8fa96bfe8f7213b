import type { Options } from "csv-parse";

// A table as a spreadsheet saves it: under a title, and with its locale's separator.

export const columnName = (cell: string) => cell.trim().toLowerCase().replaceAll(/[ -]/g, "_");

/** Finds the header, which is the first line that `headerLine` matches, and how to parse from there on. */
export function findTable(text: string, headerLine: RegExp) {
  const header = headerLine.exec(text);
  const delimiter = header && /[,;\t|]/.exec(header[0])?.[0];
  if (!header || !delimiter) return undefined;
  return {
    text: text.slice(header.index),
    linesAbove: text.slice(0, header.index).split(/\r\n?|\n/).length - 1,
    options: {
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
    } satisfies Options,
  };
}
