import { crc32 } from "node:zlib";
import { ascending, getOrCreate, groupBy } from "@/lib/collections";
import type { Copy } from "@/lib/usage/copy";
import { ASSUMED } from "@/lib/usage/pricing/assumptions";
import {
  DECLINED_BILLING,
  FACTORS,
  FAST_MODE_FLAT_FROM,
  LISTED_BY_ID,
  REGIONAL_FROM_VERSION,
  USD_PER_SEARCH,
} from "@/lib/usage/pricing/list-prices";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { LogRecord } from "@/lib/usage/record";
import type { UsageRow } from "@/lib/usage/row";
import { isUnmetered } from "@/lib/usage/row";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import { promptOf } from "@/lib/usage/tokens";
import { toolsCalledBy } from "@/lib/usage/tools";
import { halvesIn } from "./advisor-calls";
import { markCacheMisses } from "./cache-misses";
import { joinConversations, settleProjects } from "./conversations";
import { identify } from "./identity";
import type { Merged } from "./merged";
import { remaindersOfEvents } from "./reported";
import { lossRows, open, remainderRows, reportedRow, responseRows, traitsOf } from "./rows";
import { settleRuns } from "./runs";
import { reconcileAskedIds } from "./runs/asked-ids";
import { tombstonesAsRuns } from "./runs/tombstones";
import { markUnmatchedEvents, missingSubagents } from "./unseen";

/** Raise this whenever the same copies would give other rows, links or dimensions. Every store then derives again. */
export const DERIVE_VERSION = 3;

const TURN_GOES_ON = new Set<LogRecord["stop_reason"]>(["pause_turn", "tool_use", "server_timeout"]);

export interface DerivedRecord extends StoredRecord {
  merged: LogRecord;
  copies: Copy[];
}

/**
 * All that follows from what the logs said. It must get every copy that `linksOf` ties to another that it gets.
 * The result does not depend on their order or repetition, nor on any unrelated copies among them. Of the prices, it reads
 * only what `derivationPrices` lists.
 */
export function derive(copies: Copy[], book: PriceBook): StoredConversation<DerivedRecord>[] {
  const all = identify(copies);
  const identified = all.filter(({ record }) => record.kind !== "tombstone");
  const halves = halvesIn(identified.map(({ record }) => record));
  reconcileAskedIds(identified);
  markUnmatchedEvents(identified);
  const reported = remaindersOfEvents(identified, (merged) => responseRows(merged, halves), book);
  const runs = settleRuns(identified.concat(tombstonesAsRuns(all)));
  const missing = missingSubagents(identified, runs.covered);
  const records = identified.concat(runs.lastRequests);
  settleProjects(records, copies);
  const memberships = joinConversations(records);

  function rowsOf(merged: Merged): UsageRow[] {
    const remainder = runs.remainders.get(merged);
    if (remainder) {
      const rows = remainderRows(merged, remainder);
      // A run with no logged response counts as a response itself. Otherwise its responses are counted already, so only
      // a model that none of them used can mark the run as unpriced.
      const ofOtherModels = rows.filter(
        ({ kind }) => !remainder.responseModels.has(normalizeModelId(kind.model ?? "")),
      );
      open(rows, remainder.responseModels.size > 0 ? { remainderOnly: true } : {}, ofOtherModels);
      return rows;
    }
    if (merged.record.kind === "loss") return lossRows(merged);
    if (merged.record.kind !== "response") return [];
    const rows = responseRows(merged, halves);
    const isInRun = runs.covered.has(merged);
    const nanodollars = !isInRun && reported.get(merged);
    if (nanodollars && rows[0]) rows.push(reportedRow(rows[0], nanodollars));
    if (merged.record.in_loop && !reported.has(merged) && rows.length === 1 && rows[0]?.kind.summed)
      rows[0].kind.onePass = true;
    open(rows, { ...traitsOf(merged.record), missingSubagents: missing.get(merged) || undefined });
    for (const { kind } of rows) {
      if (merged.mayRepeat) kind.mayRepeat = merged.mayRepeat;
      const lacksSome = isUnmetered(kind) || kind.opens?.unfinished || kind.opens?.dropsAdvisor;
      if (lacksSome && (isInRun || nanodollars)) kind.covered = true;
    }
    return rows;
  }

  const conversations = new Map<string, StoredConversation<DerivedRecord>>();
  for (const [merged, { name, known }] of memberships) {
    const { record, time, timeSource } = merged;
    const conversation = getOrCreate(conversations, name, () => ({ name, known, records: [] }));
    conversation.known ||= known;
    conversation.records.push({
      id: record.id,
      kind: record.kind,
      thread: record.thread ?? null,
      time,
      timeSource,
      continuesTurn: TURN_GOES_ON.has(record.stop_reason),
      rows: rowsOf(merged),
      tools: toolsCalledBy(record),
      durationMs: record.duration_ms,
      merged: record,
      copies: merged.copies,
    });
  }
  for (const conversation of conversations.values()) markCacheMisses(conversation.records.sort(inOrder), book);
  return [...conversations.values()];
}

/** Prompts grow as a conversation goes on, so size settles a tie. A run's remainder follows its responses. */
const sizeOf = ({ kind, rows }: StoredRecord) =>
  kind === "run" ? Number.MAX_SAFE_INTEGER : rows[0] ? promptOf(rows[0].tokens) : 0;

const inOrder = (a: StoredRecord, b: StoredRecord) =>
  (a.time ?? 0) - (b.time ?? 0) || sizeOf(a) - sizeOf(b) || ascending(a.id, b.id);

/** For each model, all that `derive` reads of its prices. A store derives a model's rows again when its entry changes. */
export function derivationPrices(book: PriceBook): Record<string, string> {
  const own = groupBy(book.atListPrices().ownPrices, ({ model }) => normalizeModelId(model));
  const shared = [FACTORS, ASSUMED, DECLINED_BILLING, FAST_MODE_FLAT_FROM, REGIONAL_FROM_VERSION, USD_PER_SEARCH];
  const entryOf = (id: string) => JSON.stringify([LISTED_BY_ID.get(id), own.get(id), book.minCachedPrompt(id), shared]);
  return Object.fromEntries([...LISTED_BY_ID.keys(), ...own.keys()].map((id) => [id, crc32(entryOf(id)).toString(36)]));
}
