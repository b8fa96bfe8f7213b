import { ascending, getOrCreate } from "@/lib/collections";
import type { Copy } from "@/lib/usage/copy";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import { PriceBook } from "@/lib/usage/pricing/price-book";
import type { LogRecord } from "@/lib/usage/record";
import type { UsageRow } from "@/lib/usage/row";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import { promptOf } from "@/lib/usage/tokens";
import { halvesIn } from "./advisor-calls";
import { markCacheMisses } from "./cache-misses";
import { joinConversations, settleProjects } from "./conversations";
import { identify } from "./identity";
import type { Merged } from "./merged";
import { open, remainderRows, reportedRows, responseRows, traitsOf } from "./rows";
import { settleRuns } from "./runs";

/** Raise this whenever the same copies would give other rows, links or dimensions. Every store then derives again. */
export const DERIVE_VERSION = 1;

const TURN_GOES_ON = new Set<LogRecord["stop_reason"]>(["pause_turn", "tool_use", "server_timeout"]);
const LIST_PRICES = new PriceBook();

export interface DerivedRecord extends StoredRecord {
  merged: LogRecord;
  copies: Copy[];
}

/**
 * All that follows from what the logs said. It must get every copy that `linksOf` ties to another that it gets.
 * The result does not depend on their order or repetition, nor on any unrelated copies among them.
 */
export function derive(copies: Copy[]): StoredConversation<DerivedRecord>[] {
  const identified = identify(copies);
  const runs = settleRuns(identified);
  const records = identified.concat(runs.lastRequests);
  settleProjects(records, copies);
  const memberships = joinConversations(records);
  const halves = halvesIn(records.map(({ record }) => record));

  function rowsOf(merged: Merged): UsageRow[] {
    const remainder = runs.remainders.get(merged);
    if (remainder) {
      const rows = remainderRows(merged, remainder);
      // A run that shows no response counts as one. Otherwise only a model that its responses lack can be news.
      const ofOtherModels = rows.filter(
        ({ kind }) => !remainder.responseModels.has(normalizeModelId(kind.model ?? "")),
      );
      open(rows, remainder.responseModels.size > 0 ? { remainderOnly: true } : {}, ofOtherModels);
      return rows;
    }
    if (merged.record.kind !== "response") return [];
    const rows = responseRows(merged, halves);
    if (!runs.covered.has(merged)) rows.push(...reportedRows(merged, rows, LIST_PRICES));
    open(rows, traitsOf(merged.record));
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
      merged: record,
      copies: merged.copies,
    });
  }
  for (const conversation of conversations.values()) markCacheMisses(conversation.records.sort(inOrder), LIST_PRICES);
  return [...conversations.values()];
}

/** Prompts grow as a conversation goes on, so size settles a tie. A run's remainder follows its responses. */
const sizeOf = ({ kind, rows }: StoredRecord) =>
  kind === "run" ? Number.MAX_SAFE_INTEGER : rows[0] ? promptOf(rows[0].tokens) : 0;

const inOrder = (a: StoredRecord, b: StoredRecord) =>
  (a.time ?? 0) - (b.time ?? 0) || sizeOf(a) - sizeOf(b) || ascending(a.id, b.id);
