import * as z from "zod";
import { ownerIn } from "@/lib/analysis/compare/drivers";
import { driverName } from "@/lib/analysis/compare/wording";
import { OWNER_DIMENSIONS } from "@/lib/analysis/replay";
import { isoTime } from "@/lib/calendar";
import { ratio } from "@/lib/collections";
import { oneOf, onOrOff, wholeNumber } from "@/lib/options";
import type { Entry } from "@/lib/query/entries";
import { pageOf, pagingOptions } from "@/lib/query/paging";
import { filterText, queryOptions, scopeOf } from "@/lib/query/query";
import { selectionOf, teamOf } from "@/lib/query/selection";
import { loadSeries, stepFields } from "@/lib/query/series";
import { loadSpend } from "@/lib/query/spend";
import { type Tally, tally, tallyBy, truncationRate } from "@/lib/query/tally";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { type PriceBook, priceRow } from "@/lib/usage/pricing/price-book";
import { isUnmetered, OUTCOMES, type UsageRow } from "@/lib/usage/row";
import { promptOf } from "@/lib/usage/tokens";
import { fewValuedLabels } from "./drivers";
import { defineReport } from "./report";

const REMEDIES = new Map([
  ["max_uses_exceeded", "The turn had used up its max_uses. Raise it if the executor needs the advice."],
  [
    "too_many_requests",
    "The advisor model's rate limit was hit. Ask for a higher one, or run fewer conversations at once.",
  ],
  [
    "overloaded",
    "The advisor model had no capacity. The executor went on without advice, so retry the tasks that need it.",
  ],
  [
    "prompt_too_long",
    "The transcript did not fit the advisor's context. Compact sooner, or choose an advisor with a larger one.",
  ],
  ["execution_time_exceeded", "The advisor ran out of time. A max_tokens cap makes it finish sooner."],
  ["model_not_found", "The advisor's model id is wrong, or not open to this account. Check the tool definition."],
  ["unavailable", "The advisor could not be reached. If it keeps happening, check Anthropic's status page."],
]);
const UNKNOWN_REMEDY = "This code is newer than this version. See Anthropic's documentation of the advisor tool.";

export function callFields(row: UsageRow, book: PriceBook) {
  const { tokenless, outcome, errorCode, model, cap } = row.kind;
  return {
    time: isoTime(row.calledAt ?? row.time),
    outcome: outcome ?? null,
    evidence: row.evidence,
    error_code: errorCode ?? null,
    unmetered: isUnmetered(row.kind),
    executor_model: book.canonical(row.labels.executor),
    advisor_model: book.canonical(model),
    max_tokens: cap ?? null,
    prompt_tokens: tokenless ? null : promptOf(row.tokens),
    output_tokens: tokenless ? null : row.tokens.output,
    wait_ms: row.waitMs,
    cost_usd: usdOrNull(priceRow(row, book).cost),
  };
}

export const advice = defineReport({
  summary: "Advisor calls with their outcome and cost, newest first.",
  options: queryOptions.safeExtend({
    outcome: oneOf(OUTCOMES).optional().describe("Only calls with this outcome."),
    error_code: z.string().optional().describe("Only failures with this code."),
    cap: wholeNumber(1, 1e8).optional().describe("Only calls under this max_tokens."),
    unmetered: onOrOff.optional().describe("Only advice whose cost the log does not show."),
    ...pagingOptions,
  }),
  tables: ["calls"],
  // A rare filter can take a long walk to fill a page.
  thread: () => "scan",
  async run(ledger, { outcome, error_code, cap, unmetered, cursor, limit, ...query }) {
    const { usage, book } = ledger;
    const selection = await selectionOf(ledger, query);
    for (const [dimension, value] of Object.entries({ error_code, cap, unmetered: unmetered && "yes" })) {
      if (value) selection.where.push({ dimension, values: [String(value)] });
    }
    const page = {
      outcome: outcome ?? (error_code ? ("failed" as const) : undefined),
      after: cursor,
      limit: limit + 1,
    };
    const { rows, next_cursor } = pageOf(await usage.calls(selection, page), limit);
    const calls = rows.map((call) => ({
      response_id: call.responseId,
      conversation: call.conversation,
      ...callFields(call, book),
      time_source: call.timeSource,
      team: teamOf(selection, call),
      project: call.labels.project ?? null,
    }));
    return { ...scopeOf(query), calls, next_cursor };
  },
});

function rates(sum: Tally, entries: Entry[]) {
  const truncated = tally(entries.filter(({ kind }) => kind.outcome === "truncated"));
  return {
    calls: sum.calls,
    truncated_calls: sum.outcomes.truncated,
    truncation_rate: truncationRate(sum),
    failed_calls: sum.outcomes.failed,
    failure_rate: ratio(sum.outcomes.failed, sum.calls),
    unknown_calls: sum.outcomes.unknown,
    cost_usd: stepFields(sum).cost_usd,
    truncated_usd: truncated.calls > 0 ? usdOrNull(truncated.cost) : "0",
  };
}

/** Calls by whose they are, those most often cut off first. */
function byTeam(calls: Entry[], owners: string[]) {
  const ownerOf = (entry: Entry) => ownerIn(entry.by, owners);
  return tallyBy(calls, (entry) => ownerOf(entry).map(filterText))
    .map(({ key, items, sum }) => ({ team: driverName(ownerOf(items[0])), filter: key, ...rates(sum, items) }))
    .sort((a, b) => b.truncated_calls - a.truncated_calls);
}

/** A cap is known from the request. One read from a truncation's marker alone would always show a rate of 100%. */
const capOf = ({ by: { requested_cap: cap } }: Entry) =>
  Number(cap) || (cap ? ("none" as const) : ("not logged" as const));

export const outcomes = defineReport({
  summary: "Truncation and failure rates by team, by advisor model, by cap and over time.",
  options: queryOptions,
  tables: ["by_model", "by_team", "by_cap", "errors", "series"],
  async run(ledger, query) {
    const series = await loadSeries(ledger, query);
    const owners = [...(await fewValuedLabels(ledger)).filter((name) => OWNER_DIMENSIONS.includes(name)), "source"];
    const { entries, responses } = await loadSpend(ledger, query, { by: ["requested_cap", ...owners] });
    const calls = entries.filter((entry) => entry.kind.outcome);
    const sum = tally(calls);
    const truncatedSum = tally(calls.filter((entry) => entry.kind.outcome === "truncated"));
    return {
      ...scopeOf(query),
      total: {
        ...rates(sum, calls),
        responses,
        answered_calls: sum.outcomes.answered,
        unanswered_calls: sum.outcomes.unanswered,
        unmetered_calls: sum.unmetered,
        truncated_without_cost: truncatedSum.calls - truncatedSum.pricedCalls,
      },
      grain: series.grain,
      series: series.steps.map((step) => ({ day: step.day, ...rates(step.sum, step.entries) })),
      by_team: byTeam(calls, owners),
      by_model: tallyBy(calls, (entry) => [ledger.book.canonical(entry.kind.model)]).map(
        ({ key, items, sum: own }) => ({
          advisor_model: key[0],
          ...rates(own, items),
        }),
      ),
      by_cap: tallyBy(calls, (entry) => [capOf(entry)])
        .map(({ key, items, sum: own }) => ({ max_tokens: key[0], ...rates(own, items) }))
        .sort((a, b) => String(a.max_tokens).localeCompare(String(b.max_tokens), "en", { numeric: true })),
      errors: tallyBy(
        calls.filter((entry) => entry.kind.errorCode),
        (entry) => [entry.kind.errorCode as string],
      )
        .map(({ key: [error_code], sum: own }) => ({
          error_code,
          calls: own.calls,
          what_to_do: REMEDIES.get(error_code) ?? UNKNOWN_REMEDY,
        }))
        .sort((a, b) => b.calls - a.calls),
    };
  },
});
