// What every reader of a budget's limits shares: their periods, and what a sender can know of them.

import { addDays, dayAt, startOfDay } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { monthAt } from "@/lib/query/forecast";
import type { Ledger } from "@/lib/query/ledger";
import { type Filter, filters } from "@/lib/query/query";
import type { Budget } from "@/lib/query/settings-store";
import { isTag } from "@/lib/usage/dimensions";
import type { PriceBook } from "@/lib/usage/pricing/price-book";

/** The limits that a budget has, each with its current period. */
export function limitsOf({ monthly_usd, daily_usd, tz }: Budget, now: number) {
  const today = dayAt(now, tz);
  return [
    { period: "month" as const, limit_usd: monthly_usd, ...monthAt(now, tz) },
    { period: "day" as const, limit_usd: daily_usd, from: today, to: today },
  ].flatMap(({ limit_usd, ...one }) =>
    limit_usd === null ? [] : { ...one, limit_usd, resetsAt: startOfDay(addDays(one.to, 1), tz) },
  );
}

/** True for a filter that selects only some of a request's iterations, and not whole requests. */
export const isOfIteration = ({ name }: Pick<Filter, "name">) => name === "role" || name === "model";

const KNOWN_TO_SENDERS = [
  "team",
  "user",
  "source",
  "agent",
  "executor_model",
  "advisor_model",
  "effort",
  "conversation",
];

export const isKnownToSenders = (name: string) => isTag(name) || KNOWN_TO_SENDERS.includes(name);

/** People type a model as the pages show it, without "claude-". */
const canonicalIds = (book: PriceBook, name: string | null) =>
  [name, name && `claude-${name}`].map((id) => book.canonical(id));

/** A budget's filter, as the labels that a request must have and the iterations that then count. */
export function conditionsOf(budget: Pick<Budget, "filter">, { book }: Ledger) {
  const byName = groupBy(filters.parse(budget.filter), ({ name }) => name);
  const valuesOf = (name: string) =>
    byName.get(name)?.flatMap(({ value }) => (name.endsWith("model") ? canonicalIds(book, value) : value)) ?? null;
  return {
    labels: [...byName.keys()]
      .filter((name) => !isOfIteration({ name }))
      .map((name) => ({ name, values: valuesOf(name) ?? [] })),
    roles: valuesOf("role") as string[] | null,
    models: valuesOf("model")?.map((id) => id ?? "") ?? null,
  };
}
