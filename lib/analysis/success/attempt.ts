import { OWNER_DIMENSIONS, type Owner, ownerOfValues, rateClassFinder } from "@/lib/analysis/replay";
import { count, modelName } from "@/lib/format";
import { hidesCost } from "@/lib/query/gaps";
import { valueIn } from "@/lib/usage/dimensions";
import type { Money } from "@/lib/usage/pricing/money";
import { costOf, type PriceBook } from "@/lib/usage/pricing/price-book";
import type { AdvisorOptions } from "@/lib/usage/record";
import type { Labels, UsageRow } from "@/lib/usage/row";
import type { StoredConversation } from "@/lib/usage/stored";
import type { TeamFinder } from "@/lib/usage/teams";

/** A conversation, as one try at a task. */
export interface Attempt {
  /** Null where none of it is priced. */
  cost: Money | null;
  /** Some of its cost is not in the logs, or has no price. */
  isIncomplete: boolean;
  calls: number;
  answered: number;
  truncated: number;
  turns: number;
  responses: number;
  time: number | null;
  /** The first row of each response, with the cost of all of its rows. */
  parts: { row: UsageRow; cost: Money }[];
}

export function attemptOf({ records }: StoredConversation, book: PriceBook): Attempt {
  const rateClassOf = rateClassFinder(book);
  const attempt: Attempt = {
    ...{ cost: null, isIncomplete: false, time: null, parts: [] },
    ...{ calls: 0, answered: 0, truncated: 0, turns: 0, responses: 0 },
  };
  const hasResponses = records.some(({ kind, rows }) => kind === "response" && rows.length > 0);
  let isInTurn = false;
  for (const record of records) {
    let own = 0n;
    for (const { kind, time, tokens } of record.rows) {
      const { rates } = rateClassOf(kind, time);
      if (rates) {
        const cost = costOf(tokens, rates);
        own += cost;
        attempt.cost = (attempt.cost ?? 0n) + cost;
      }
      if (hidesCost(kind, rates !== null)) attempt.isIncomplete = true;
      if (kind.outcome) attempt.calls++;
      if (kind.outcome === "answered" || kind.outcome === "truncated") attempt[kind.outcome]++;
    }
    const [row] = record.rows;
    if (!row) continue;
    attempt.time ??= record.time;
    // A run's totals do not show what it was offered, so they speak only where no response does.
    if (record.kind === "response" || !hasResponses) attempt.parts.push({ row, cost: own });
    if (record.kind !== "response" || record.thread) continue;
    attempt.responses++;
    if (!isInTurn) attempt.turns++;
    isInTurn = record.continuesTurn;
  }
  return attempt;
}

/** A row from the part that holds most of the cost, or most of the responses where nothing is priced. */
export function mainRow({ parts }: Attempt, keyOf: (row: UsageRow) => string | null): UsageRow | undefined {
  if (parts.length < 2) return parts[0]?.row;
  const weights = new Map<string | null, bigint>();
  let main = { row: parts[0]?.row, weight: 0n };
  for (const { row, cost } of parts) {
    const key = keyOf(row);
    const weight = (weights.get(key) ?? 0n) + cost + 1n;
    weights.set(key, weight);
    if (weight > main.weight) main = { row, weight };
  }
  return main.row;
}

/** A row's value of a dimension. Its team follows from the rules, and is not on the row. */
export const valueUnder = (teamOf: TeamFinder, row: UsageRow, dimension: string) =>
  dimension === "team" ? teamOf(row) : valueIn(row, dimension);

export function ownerOfAttempt(attempt: Attempt, teamOf: TeamFinder): Owner {
  const valuesIn = (row?: UsageRow) =>
    OWNER_DIMENSIONS.map((name) => [name, row ? valueUnder(teamOf, row, name) : null]);
  return ownerOfValues(Object.fromEntries(valuesIn(mainRow(attempt, (row) => valuesIn(row).join()))));
}

/** What a conversation was given to work with, whether or not it went on to consult. */
export interface Offer {
  executor: string | null;
  effort: string | null;
  /** Null where no advisor was offered, or the log does not show one. The model is null where only an alias names it. */
  advisor: (AdvisorOptions & { model: string | null }) | null;
}

export function offerOf(attempt: Attempt, book: PriceBook): Offer {
  // Under an alias, only the responses that consulted name the model. Going by those would split the arm.
  const isAlias = attempt.parts.some(({ row }) => row.labels.offered && !row.labels.advisor);
  const offerIn = ({ executor, effort, offered, advisor, options }: Partial<Labels>): Offer => ({
    executor: book.canonical(executor),
    effort: effort ?? null,
    advisor: offered
      ? {
          model: isAlias ? null : book.canonical(advisor),
          max_tokens: options?.max_tokens,
          max_uses: options?.max_uses,
          caching: options?.caching,
        }
      : null,
  });
  return offerIn(mainRow(attempt, ({ labels }) => JSON.stringify(offerIn(labels)))?.labels ?? {});
}

/** `wasAdvised` says that conversations consulted an advisor which the logs do not show being offered. */
export function offerName({ executor, effort, advisor }: Offer, wasAdvised = false): string {
  const own = `${modelName(executor)}${effort ? ` (${effort})` : ""}`;
  if (!advisor) return wasAdvised ? `${own}, advisor not logged` : `${own} alone`;
  return [
    `${own} → ${advisor.model ? modelName(advisor.model) : "an advisor"}`,
    advisor.max_tokens && `cap ${count(advisor.max_tokens)}`,
    advisor.max_uses && `max_uses ${advisor.max_uses}`,
    advisor.caching && `cached ${advisor.caching}`,
  ]
    .filter(Boolean)
    .join(", ");
}
