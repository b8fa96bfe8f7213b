import * as z from "zod";
import type { Addition, Conversation } from "@/lib/analysis/replay";
import {
  additionsAt,
  followsCompaction,
  gapBefore,
  isPriced,
  prepareConversation,
  recordsInOrder,
  Sums,
  talliesFrom,
  workloadFinder,
} from "@/lib/analysis/replay";
import { isoTime } from "@/lib/calendar";
import { countOf, groupBy, sumOf } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { oneOf, timeZone } from "@/lib/options";
import { pageOf, pagingOptions } from "@/lib/query/paging";
import { dataOptions, filterText, queryOptions, scopeOf } from "@/lib/query/query";
import { selectionOf } from "@/lib/query/selection";
import { splitFields, tally } from "@/lib/query/tally";
import { isForgotten, valuesOfNames } from "@/lib/usage/dimensions";
import { sumMoney, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { type PriceBook, priceRow, wasteOf } from "@/lib/usage/pricing/price-book";
import { hasAdvisorOptions, type UsageRow } from "@/lib/usage/row";
import type { StoredConversation } from "@/lib/usage/stored";
import { type TeamFinder, teamFinder, timedRules } from "@/lib/usage/teams";
import { missedTokenCount, promptOf } from "@/lib/usage/tokens";
import { costRow } from "./advisor-caching";
import { defineReport } from "./report";

/** A label with more values than this in one conversation, such as a request's id, says nothing of the whole. */
const MOST_VALUES_SHOWN = 3;

/** Each as a filter. */
function labelsOf(rows: UsageRow[]): string[] {
  const all = [...new Set(rows.map((row) => row.labels))].flatMap(valuesOfNames);
  return [...groupBy(all, ([name]) => name)]
    .flatMap(([name, own]) => {
      const values = [...new Set(own.map(([, value]) => value))];
      return isForgotten(name) || values.length > MOST_VALUES_SHOWN
        ? []
        : values.map((value) => filterText({ name, value }));
    })
    .sort();
}

/** What a miss of the executor's cache cost beyond a read. Null where there was none, or it is unpriced. */
function wasteIn(row: UsageRow, book: PriceBook) {
  const rates = row.missed && priceRow(row, book).rates;
  return row.missed && rates ? wasteOf(row.missed, rates) : null;
}

function headingOf(stored: StoredConversation, book: PriceBook, teamOf: TeamFinder) {
  const { calls, passes } = prepareConversation(stored, book, teamOf);
  const sum = tally([...passes, ...calls]);
  const times = stored.records.flatMap((record) => record.time ?? []);
  const rows = stored.records.flatMap((record) => record.rows);
  const wastes = rows.filter((row) => row.missed).map((row) => wasteIn(row, book));
  const first = calls[0] ?? passes[0];
  const workload = first && workloadFinder(book)(first);
  return {
    conversation: stored.name,
    known: stored.known,
    team: workload?.owner.name ?? null,
    labels: labelsOf(rows),
    executor_model: workload?.executor ?? null,
    advisor_model: workload?.advisor ?? null,
    started_at: isoTime(times[0] ?? null),
    times_inferred: stored.records.some((record) => record.timeSource === "inferred"),
    ended_at: isoTime(times.at(-1) ?? null),
    responses: countOf(stored.records, (record) => record.kind === "response"),
    ...splitFields(sum),
    truncated_calls: sum.outcomes.truncated,
    failed_calls: sum.outcomes.failed,
    unmetered_calls: sum.unmetered,
    unpriced_tokens: sum.unpricedTokens,
    cache_misses: wastes.length,
    wasted_usd:
      wastes.length > 0 && wastes.every((waste) => waste === null) ? null : usd(sumMoney(wastes, (waste) => waste)),
  };
}

export const conversations = defineReport({
  summary: "Whole conversations that have traffic in the period and filters, highest first.",
  options: queryOptions.safeExtend({
    sort: oneOf(["cost", "advisor_share", "calls", "flags"])
      .default("cost")
      .describe("The order. Flags are truncated and failed calls."),
    search: z.string().normalize("NFC").optional().describe("Only those whose name or a label holds this text."),
    ...pagingOptions,
  }),
  tables: ["conversations"],
  thread: () => "scan",
  async run(ledger, { sort, search, cursor, limit, ...query }) {
    const { usage, book } = ledger;
    const teamOf = teamFinder(timedRules(ledger.teamRules, query.tz));
    const listed = await usage.conversations(await selectionOf(ledger, query), {
      order: sort,
      search,
      after: cursor,
      limit: limit + 1,
    });
    const { rows, next_cursor } = pageOf(listed, limit);
    return {
      ...scopeOf(query),
      sort,
      conversations: rows.map((stored) => headingOf(stored, book, teamOf)),
      next_cursor,
    };
  },
});

const isNews = ({ origin }: Addition) => origin !== "own_output";

function timelineOf(stored: StoredConversation, { calls, passes }: Conversation, book: PriceBook) {
  const callAt = new Map(calls.map((call) => [call.step, call]));
  const passAt = new Map(passes.map((pass) => [pass.step, pass]));
  let [cumulative, step] = [0n, 0];
  return recordsInOrder(stored.records).flatMap((record) =>
    // Claude Code marks a compaction without saying what it cost.
    (record.kind === "compaction" ? [undefined] : record.rows).map((row) => {
      const [call, pass] = [callAt.get(++step), passAt.get(step)];
      const added = pass?.before && !followsCompaction(pass) ? additionsAt(pass).filter(isNews) : [];
      const endsResponse = row === record.rows.findLast(({ kind }) => kind.role === "executor");
      const metered = row && !row.kind.tokenless ? row.tokens : undefined;
      const cost = row ? priceRow(row, book).cost : null;
      cumulative += cost ?? 0n;
      return {
        response_id: row ? record.id : null,
        time: isoTime(call?.at ?? row?.time ?? record.time),
        thread: record.thread,
        role: row?.kind.role ?? "compaction",
        model: book.canonical(row?.kind.model),
        prompt_tokens: metered ? promptOf(metered) : null,
        cache_read_tokens: metered?.cache_read ?? null,
        output_tokens: metered?.output ?? null,
        miss_cause: row?.kind.miss ?? null,
        missed_tokens: row?.missed ? missedTokenCount(row.missed) : null,
        wasted_usd: usdOrNull(row ? wasteIn(row, book) : null),
        outcome: call?.kind.outcome ?? null,
        error_code: call?.kind.errorCode ?? null,
        gap_ms: call ? gapBefore(call) : null,
        wait_ms: call?.waitMs ?? null,
        would_hit_5m: call && metered ? call.read5m > 0 : null,
        would_hit_1h: call && metered ? call.read1h > 0 : null,
        cost_usd: usdOrNull(cost),
        cumulative_usd: usd(cumulative),
        /** What the response called, and how long it took. Both stand with its last pass. */
        tools: (endsResponse && record.tools?.filter(Boolean)) || [],
        duration_ms: (endsResponse ? record.durationMs : undefined) ?? null,
        /** What its prompt gained beyond the executor's own output. */
        added_origin: added[0]?.origin ?? null,
        added_tools: [...new Set(added.flatMap(({ tool }) => tool ?? []))],
        added_tokens: added.length > 0 ? Math.round(sumOf(added, ({ tokens }) => tokens)) : null,
      };
    }),
  );
}

export const conversation = defineReport({
  summary: "One conversation as a timeline, with what caching would have done.",
  options: dataOptions.extend({
    id: z.string().describe("The conversation's name."),
    tz: timeZone.default("UTC").describe("The time zone in which team rules begin."),
  }),
  tables: ["timeline"],
  thread: () => "scan",
  async run({ usage, book, teamRules }, { id, tz }) {
    const stored = await usage.findConversation(id);
    if (!stored) throw new LedgerError("not_found", "No stored conversation has this name.");
    const teamOf = teamFinder(timedRules(teamRules, tz));
    const prepared = prepareConversation(stored, book, teamOf);
    const main = prepared.openings.find(({ thread }) => !thread) ?? prepared.openings[0];
    const priced = prepared.calls.filter(isPriced);
    return {
      ...headingOf(stored, book, teamOf),
      source: prepared.passes[0]?.labels.source ?? null,
      subagents: new Set(stored.records.flatMap((record) => record.thread ?? [])).size,
      caching: priced.length
        ? { ...costRow(Sums.ofRows(priced)), has_setting: priced.some((call) => hasAdvisorOptions(call.labels)) }
        : null,
      timeline: timelineOf(stored, prepared, book),
      /** The main thread's prompts, in tokens by origin. */
      prompts: (main ? [...talliesFrom(main)] : []).map(([{ step }, tally]) => ({
        step,
        ...(Object.fromEntries(
          Object.entries(tally).map(([origin, tokens]) => [origin, Math.round(tokens)]),
        ) as typeof tally),
      })),
    };
  },
});
