import * as z from "zod";
import { addDays, daysFromTo } from "@/lib/calendar";
import { day, manyTexts, oneOf, timeZone } from "@/lib/options";
import { DIMENSION_NAMES, dimensionNamed } from "@/lib/usage/dimensions";

export interface Filter {
  name: string;
  /** Null selects what has no value. */
  value: string | null;
}

const unknownDimension = (name: string) => `"${name}" is not a dimension. Use one of ${DIMENSION_NAMES.join(", ")}.`;

const isDay = (text: string) => day.safeParse(text).success;

const TIME_FORMS = {
  hour: {
    example: "2026-11-02T14:00",
    isValid: (text: string) => /^.{10}T(?:[01]\d|2[0-3])(?::00)?$/.test(text) && isDay(text.slice(0, 10)),
  },
  day: { example: "2026-11-02", isValid: isDay },
  month: { example: "2026-11", isValid: (text: string) => isDay(`${text}-01`) },
};

function readFilter(text: string, isAllowed: (internal: string) => boolean): Filter | string {
  const [, name, given] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) return `"${text}" is not DIMENSION=VALUE.`;
  const dimension = dimensionNamed(name);
  if (!dimension || (dimension.internal && !isAllowed(name))) return unknownDimension(name);
  const value = given?.normalize("NFC") || null;
  if (dimension.values && !dimension.values.includes(value ?? "")) {
    return `"${given}" is no ${name}. Use one of ${dimension.values.join(", ")}.`;
  }
  if (dimension.on === "time" && value) {
    const { example, isValid } = TIME_FORMS[dimension.grain === "week" ? "day" : dimension.grain];
    if (!isValid(value)) return `"${value}" is no ${name}. Write it like ${example}.`;
  }
  return { name: name.normalize("NFC"), value };
}

/** `isAllowed` lets in dimensions that users are not offered. */
export const filtersWhere = (isAllowed: (internal: string) => boolean) =>
  manyTexts.transform((texts, context) =>
    texts.flatMap((text) => {
      const filter = readFilter(text, isAllowed);
      if (typeof filter !== "string") return filter;
      context.addIssue(filter);
      return [];
    }),
  );

export const filters = filtersWhere(() => false);

export const dimensionOption = z
  .string("It is missing.")
  .trim()
  .normalize("NFC")
  .refine((name) => dimensionNamed(name) && !dimensionNamed(name)?.internal, {
    error: ({ input }) => unknownDimension(String(input)),
  });

export const dimensionList = manyTexts
  .transform((texts) => [...new Set(texts.flatMap((text) => text.split(",")).map((name) => name.trim()))])
  .pipe(z.array(dimensionOption));

export const filterText = ({ name, value }: Filter) => `${name}=${value ?? ""}`;

export const dataOptions = z.object({
  data: oneOf(["ledger", "sample"]).default("ledger").describe("The real store, or the synthetic sample."),
});

/** What every reading command, route and page takes. */
export const queryOptions = dataOptions
  .extend({
    from: day.optional().describe("The first day."),
    to: day.optional().describe("The last day, included."),
    tz: timeZone.default("UTC").describe("The time zone of the days."),
    filter: filters.prefault([]).describe("DIMENSION=VALUE. Repeatable: values of one dimension are alternatives."),
  })
  .refine(({ from, to }) => !from || !to || from <= to, { path: ["to"], error: "It is before the first day." });

export type Query = Pick<z.output<typeof queryOptions>, "from" | "to" | "tz" | "filter"> & {
  /** The moment at which a baseline stops short, to match a period that is still under way. */
  until?: number;
};

/** Every answer says what it covers. */
export const scopeOf = ({ from, to, tz, filter }: Query) => ({
  from: from ?? null,
  to: to ?? null,
  tz,
  filter: filter.map(filterText),
});

/** The same query over as many days, just before. */
export function periodBefore(query: Query, from: string, to: string): Query {
  return { ...query, from: addDays(from, -daysFromTo(from, to)), to: addDays(from, -1) };
}

/** The same query with more filters. They take the place of those on their dimensions. */
export function narrowed(query: Query, filter: Filter[]): Query {
  const kept = query.filter.filter((one) => !filter.some(({ name }) => name === one.name));
  return { ...query, filter: [...kept, ...filter] };
}
