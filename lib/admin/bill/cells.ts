import * as z from "zod";
import { day as isoDay, oneOf } from "@/lib/options";
import { type Money, parseUsd } from "@/lib/usage/pricing/money";

// A spreadsheet that saves the file again rewrites dates and numbers in its own locale. One column has one spelling,
// so any cell that can be read only one way settles it for the rest.

export const billFileOptions = z.object({
  date_order: oneOf(["dmy", "mdy"]).optional().describe("dmy or mdy, for a file whose dates read both ways."),
});

export type DateOrder = "dmy" | "mdy";

/** A cell of a bill that cannot be read. The message completes "Line N: …". */
export class BadCell extends Error {}

const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]\s*0?0:00(?::00(?:\.0+)?)?\s*(?:Z|UTC|\+00:?00)?)?$/;
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?:,? (?:0?0:00(?::00)?|12:00(?::00)? AM))?$/;
const MONTH_IN_WORDS = /^(?:\d\d?[- ][a-z]{3,9}\.?[- ](?:\d{4}|\d\d)|[a-z]{3,9}\.? \d\d?, \d{4})$/i;

export function dayReader(
  column: string[],
  given: DateOrder | undefined,
  remedy = "Give the date order (dmy or mdy), or use the file as the Console saved it.",
): (cell: string) => string {
  const parts = column.map((cell) => YEAR_LAST.exec(cell));
  const exceedsMonths = (index: number) => parts.some((match) => Number(match?.[index]) > 12);
  // No locale puts the month first and writes dots.
  const order =
    given ??
    (exceedsMonths(1)
      ? "dmy"
      : exceedsMonths(2)
        ? "mdy"
        : parts.some((match) => match?.[0].includes("."))
          ? "dmy"
          : undefined);
  return (cell) => {
    let [, year, month, date] = YEAR_FIRST.exec(cell) ?? [];
    const [, first, second, lastYear] = YEAR_LAST.exec(cell) ?? [];
    if (lastYear) {
      if (!order && Number(first) !== Number(second)) {
        throw new BadCell(`"${cell}" could be day first or month first. ${remedy}`);
      }
      [year, month, date] = [
        lastYear.padStart(4, "20"),
        order === "mdy" ? first : second,
        order === "mdy" ? second : first,
      ];
    }
    const inWords = MONTH_IN_WORDS.test(cell) && new Date(`${cell} UTC`).toJSON();
    const text = inWords ? inWords.slice(0, 10) : `${year}-${month?.padStart(2, "0")}-${date?.padStart(2, "0")}`;
    if (!isoDay.safeParse(text).success || text < "2020")
      throw new BadCell(`"${cell.slice(0, 40)}" is not a UTC day such as 2026-11-02.`);
    return text;
  };
}

const bare = (cell: string) =>
  cell
    .replace(/US\$|USD|[$\s'’]/g, "")
    .replace(/^\((.*)\)$/, "-$1")
    .replace("−", "-");

const WITH_POINT = /^[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?(?:e[-+]?\d\d?)?$/i;
const WITH_COMMA = /^[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[-+]?\d\d?)?$/i;

/** `isAsExported` says that nothing shows a spreadsheet's hand, so a point is the Console's decimal point. */
export function amountReader(column: string[], isAsExported: boolean): (cell: string) => Money {
  const numbers = column.map(bare);
  const onlyFits = (one: RegExp, other: RegExp) => numbers.some((number) => one.test(number) && !other.test(number));
  const mark = onlyFits(WITH_POINT, WITH_COMMA) ? "." : onlyFits(WITH_COMMA, WITH_POINT) ? "," : undefined;
  return (cell) => {
    const number = bare(cell);
    if (!/^[^e]*\d/i.test(number) || !(mark === "," ? WITH_COMMA : WITH_POINT).test(number)) {
      throw new BadCell(
        `"${cell.slice(0, 40)}" is not an amount in dollars${mark ? ` with "${mark}" as its decimal mark` : ""}.`,
      );
    }
    if (!mark && (isAsExported ? /,/ : /[.,]/).test(number)) {
      throw new BadCell(
        `"${cell}" could have a decimal mark or a thousands separator. Use the file as the Console saved it.`,
      );
    }
    return parseUsd(
      (mark === "," ? number.replaceAll(".", "").replace(",", ".") : number.replaceAll(",", "")).replace(/^\+/, ""),
    );
  };
}
