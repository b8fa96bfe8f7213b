import * as z from "zod";
import { LedgerError } from "./errors";
import { parseUsd, usd } from "./usage/pricing/money";

/** One text or several, as a repeated option or URL parameter gives them. */
export const manyTexts = z.union([z.string(), z.array(z.string())]).transform((texts) => [texts].flat());

export const day = z.iso
  .date({
    error: ({ input }) => (input === undefined ? "It is missing." : `"${input}" is not a day such as 2026-11-02.`),
    abort: true,
  })
  .refine((text) => text >= "1971" && text < "2200", "It must lie between 1971 and 2199.");

export const timeZone = z.string().refine(
  (zone) => {
    try {
      return Boolean(new Intl.DateTimeFormat("en", { timeZone: zone }));
    } catch {
      return false;
    }
  },
  { error: (issue) => `"${issue.input}" is not a time zone such as Europe/Paris or UTC.` },
);

const IN_THOUSANDS = /^[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$/;
const UNITS = { $: /^(?:US)?\$\s*|\s*(?:\$|USD)$/i, "%": /\s*%$/ };

const withoutSeparators = (text: string) => (IN_THOUSANDS.test(text) ? text.replaceAll(",", "") : text);

export function wholeNumber(min: number, max: number, tooSmall = `It must be at least ${min}.`) {
  const notWhole = "It must be a whole number.";
  return z.preprocess(
    (given) => (typeof given === "string" ? withoutSeparators(given.trim()) : given),
    z.coerce.number(notWhole).int(notWhole).min(min, tooSmall).max(max, `It must be at most ${max}.`),
  );
}

/** Takes a number as people type it, with its unit or with commas between thousands. It stays text, so that no float holds money. */
export function decimal(places: number, max: number, unit?: keyof typeof UNITS) {
  const shape = `It must be a number such as 12.5, with at most ${places} decimals.`;
  return z
    .union([z.string().trim(), z.number().transform(String)], shape)
    .transform((text) => withoutSeparators(unit ? text.replace(UNITS[unit], "") : text))
    .refine((text) => !/^[\d.]+,[\d,]+$/.test(text), {
      error: "Its comma could mark decimals or thousands. Write decimals with a point, as in 1.5.",
      abort: true,
    })
    .refine((text) => new RegExp(`^(?:\\d+|\\d*\\.\\d{1,${places}})$`).test(text), { error: shape, abort: true })
    .refine((text) => Number(text) <= max, `It must be at most ${max}.`)
    .transform((text) => usd(parseUsd(text)));
}

export const positiveUsd = decimal(6, 1e9, "$").refine((amount) => Number(amount) > 0, "It must be more than 0.");

export function oneOf<const Values extends readonly [string, ...string[]]>(values: Values) {
  return z.enum(values, {
    error: (issue) =>
      `${issue.input === undefined ? "It is missing: use" : `"${issue.input}" is not`} one of ${values.join(", ")}.`,
  });
}

export const serverUrl = z.url({ protocol: /^https?$/, error: "It is not a URL such as https://ledger.example.com." });

export const onOrOff = z.union([z.boolean(), z.stringbool()]);

export const shortName = z
  .string("It is missing.")
  .trim()
  .min(1, "It is empty.")
  .max(100, "It is longer than 100 characters.");

/** The one parser behind the CLI, the API and the pages. */
export function parseOptions<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length ? `${String(path[0])}: ${message}` : message,
  );
  throw new LedgerError("invalid_request", problems.join(" "));
}

/** URL parameters as options. An empty one is absent, as a form sends it. */
export function optionsIn(params: URLSearchParams): Record<string, string | string[]> {
  return Object.fromEntries(
    [...new Set(params.keys())].flatMap((key) => {
      const values = params.getAll(key).filter(Boolean);
      return values.length === 0 ? [] : [[key, values.length === 1 ? (values[0] as string) : values]];
    }),
  );
}

/** A misspelt filter must not pass for a total of everything. */
export function refuseUnknown<Given extends object>({ shape }: z.ZodObject, given: Given): Given {
  const known = Object.keys(shape);
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (!unknown) return given;
  const advice = known.length ? `Use ${known.join(", ")}.` : "There are none.";
  throw new LedgerError("invalid_request", `"${unknown}" is not an option here. ${advice}`);
}

/** Of options that are offered to every report, such as a page's period, those that one takes. */
export const takenBy = ({ shape }: z.ZodObject, offered: object) =>
  Object.fromEntries(Object.entries(offered).filter(([name]) => name in shape));
