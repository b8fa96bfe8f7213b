import * as z from "zod";
import { wholeNumber } from "@/lib/options";

export const MAX_PAGE_ROWS = 1000;

export const pagingOptions = {
  limit: wholeNumber(1, MAX_PAGE_ROWS).default(100).describe("Rows a page."),
  cursor: z
    .string()
    .regex(/^[\d.e-]+(?:_[\d.e-]+)*$/, "It is not a next_cursor of this list.")
    .transform((text) => text.split("_").map(Number))
    .optional()
    .describe("The next_cursor of the page before."),
};

/** Takes rows fetched with a limit of one more than the page, which is how it knows whether more follow. */
export function pageOf<Row extends { cursor: number[] }>(rows: Row[], limit: number) {
  return {
    rows: rows.slice(0, limit),
    next_cursor: rows.length > limit ? (rows[limit - 1] as Row).cursor.join("_") : null,
  };
}
