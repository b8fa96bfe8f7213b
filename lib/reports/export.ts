import { dayAt, isoTime } from "@/lib/calendar";
import { oneOf, parseOptions } from "@/lib/options";
import type { OpenLedger } from "@/lib/query/ledger";
import { queryOptions } from "@/lib/query/query";
import { selectionOf, selects, teamOf } from "@/lib/query/selection";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { type PriceBook, priceRow } from "@/lib/usage/pricing/price-book";
import { isUnmetered, mayRepeatAnyLog, type UsageRow } from "@/lib/usage/row";
import type { StoredRecord } from "@/lib/usage/stored";
import { csvOf } from "./csv";

export const EXPORT_SUMMARY = "One priced row for each iteration, as JSON Lines or CSV, for a warehouse.";

export const exportOptions = queryOptions.safeExtend({
  format: oneOf(["jsonl", "csv"]).default("jsonl").describe("jsonl or csv."),
});

const ROWS_PER_CHUNK = 500;

interface Iteration {
  conversation: string;
  record: StoredRecord;
  /** The row's place in its record, from 1. */
  iteration: number;
  row: UsageRow;
  team: string | null;
}

type Read = (one: Iteration, context: { book: PriceBook; tz: string }) => unknown;

/** A call without an iteration has no counts, which is not the same as none. */
const tokens = (field: keyof UsageRow["tokens"]) => (one: Iteration) =>
  one.row.kind.tokenless ? null : (one.row.tokens[field] ?? 0);

/** In their order. Every row has them all, so that a warehouse can fix its table. */
const COLUMNS = {
  response_id: ({ record }) => record.id,
  iteration: ({ iteration }) => iteration,
  time: ({ row }) => isoTime(row.time),
  day: ({ row }, { tz }) => (row.time === null ? null : dayAt(row.time, tz)),
  conversation: ({ conversation }) => conversation,
  source: ({ row }) => row.labels.source,
  team: ({ team }) => team,
  user: ({ row }) => row.labels.user ?? null,
  project: ({ row }) => row.labels.project ?? null,
  branch: ({ row }) => row.labels.branch ?? null,
  agent: ({ row }) => (row.labels.subagent ? "subagent" : "main"),
  effort: ({ row }) => row.labels.effort ?? null,
  role: ({ row }) => row.kind.role,
  model: ({ row }, { book }) => book.canonical(row.kind.model),
  executor_model: ({ row }, { book }) => book.canonical(row.labels.executor),
  advisor_model: ({ row }, { book }) => book.canonical(row.labels.advisor),
  outcome: ({ row }) => row.kind.outcome ?? null,
  error_code: ({ row }) => row.kind.errorCode ?? null,
  input_tokens: tokens("input"),
  cache_read_tokens: tokens("cache_read"),
  cache_write_5m_tokens: tokens("write_5m"),
  cache_write_1h_tokens: tokens("write_1h"),
  output_tokens: tokens("output"),
  searches: tokens("searches"),
  cost_usd: ({ row }, { book }) => usdOrNull(priceRow(row, book).cost),
  unmetered: ({ row }) => isUnmetered(row.kind),
  lost_responses: ({ row }) => row.kind.lost ?? 0,
  unfinished: ({ record }) => record.rows[0]?.kind.opens?.unfinished ?? false,
  may_repeat: ({ row }) => mayRepeatAnyLog(row.kind),
  tags: ({ row }) => row.labels.tags ?? {},
  skill: ({ row }) => row.labels.skill ?? null,
  agent_type: ({ row }) => row.labels.agent_type ?? null,
} satisfies Record<string, Read>;

export type ExportRow = { [Name in keyof typeof COLUMNS]: ReturnType<(typeof COLUMNS)[Name]> };

/** The export's text, a few hundred rows at a time. There is always a first chunk, and wrong options fail before it. */
export async function* exportChunks(openLedger: OpenLedger, given: unknown): AsyncGenerator<string> {
  const { data, format, ...query } = parseOptions(exportOptions, given);
  const ledger = await openLedger(data);
  const selection = await selectionOf(ledger, query);
  const context = { book: ledger.book, tz: query.tz };
  const columns = Object.entries<Read>({ ...COLUMNS, ...(data === "sample" && { synthetic: () => true }) });
  const names = columns.map(([name]) => name);
  const textOf = (rows: Record<string, unknown>[]) =>
    format === "csv" ? csvOf(rows, names, false) : rows.map((row) => `${JSON.stringify(row)}\n`).join("");

  yield format === "csv" ? csvOf([], names, true) : "";
  const waiting: Record<string, unknown>[] = [];
  for await (const conversation of ledger.usage.scan(selection)) {
    for (const record of conversation.records) {
      for (const [index, row] of record.rows.entries()) {
        if (!selects(selection, { labels: row.labels, kind: row.kind, time: row.time, conversation })) continue;
        const one = {
          conversation: conversation.name,
          record,
          iteration: index + 1,
          row,
          team: teamOf(selection, row),
        };
        const fields: Record<string, unknown> = {};
        for (const [name, read] of columns) fields[name] = read(one, context);
        waiting.push(fields);
      }
      if (waiting.length >= ROWS_PER_CHUNK) yield textOf(waiting.splice(0));
    }
  }
  yield textOf(waiting);
}
