import * as z from "zod";
import { LedgerError } from "@/lib/errors";
import { LIMIT_ACTIONS } from "@/lib/headroom";
import { decimal, manyTexts, oneOf, positiveUsd, shortName, timeZone } from "@/lib/options";
import { dimensionOption, filters, filterText } from "@/lib/query/query";
import type { Budget } from "@/lib/query/settings-store";
import { isKnownToSenders, isOfIteration } from "./limits";

/** What is left out stays as it was, so taking something away needs a word. */
const orNone = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((given) => (given === "none" ? null : given), schema.nullable()).optional();

export const budgetOptions = z.object({
  name: shortName.describe("The budget's name."),
  monthly_usd: orNone(positiveUsd).describe("The month's limit in USD, or none."),
  daily_usd: orNone(positiveUsd).describe("The day's limit in USD, or none."),
  on_limit: oneOf(LIMIT_ACTIONS).optional().describe("What senders that enforce do at a limit. At first, warn."),
  each: orNone(dimensionOption).describe("A dimension, each of whose values gets the limits to itself, or none."),
  max_truncation_percent: orNone(decimal(4, 100, "%").transform(Number)).describe(
    "The ceiling on the month's truncation rate, or none.",
  ),
  filter: manyTexts
    .transform((texts): string | string[] => texts.filter((text) => text !== "none"))
    .pipe(filters)
    .optional()
    .describe("DIMENSION=VALUE, or none. Repeatable."),
  tz: timeZone.optional().describe("The time zone in which its days and months start."),
});

const NEW_BUDGET = {
  monthly_usd: null,
  daily_usd: null,
  max_truncation_percent: null,
  each: null,
  on_limit: "warn",
  tz: "UTC",
} as const;

function faultOf({ monthly_usd, daily_usd, max_truncation_percent, on_limit, each, filter }: Budget) {
  const hasLimit = monthly_usd !== null || daily_usd !== null;
  if (!hasLimit && max_truncation_percent === null)
    return "Give a monthly limit, a daily limit or a truncation ceiling.";
  if (!hasLimit && (each || on_limit !== "warn")) return "Give a monthly or a daily limit for it to apply.";
  if (each && max_truncation_percent !== null)
    return "A truncation ceiling cannot apply to each value. Give it a budget of its own.";
  if (each && (isOfIteration({ name: each }) || !(isKnownToSenders(each) || each === "project")))
    return "each: Use team, user, project, conversation or a tag.";
  if (on_limit === "no-advisor" && each === "conversation")
    return "A new conversation has spent nothing, so this would never apply. Stop it, or use the sender's --max-advisor-calls.";
  const names = [
    ...filters
      .parse(filter)
      .filter((one) => !isOfIteration(one))
      .map(({ name }) => name),
    ...(each ? [each] : []),
  ];
  const unknown = on_limit !== "warn" && names.find((name) => !isKnownToSenders(name));
  return unknown && `No sender knows a request's ${unknown}, so a budget by it can only warn.`;
}

/** The budget that some options make of an earlier one, or of none. */
export function budgetFrom({ filter, ...given }: z.output<typeof budgetOptions>, earlier: Budget | undefined): Budget {
  const changes = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const budget = {
    ...NEW_BUDGET,
    ...earlier,
    ...changes,
    name: given.name,
    filter: filter?.map(filterText) ?? earlier?.filter ?? [],
  };
  const fault = faultOf(budget);
  if (fault) throw new LedgerError("invalid_request", fault);
  return budget;
}
