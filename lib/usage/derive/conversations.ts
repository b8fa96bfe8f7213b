import { ascending } from "@/lib/collections";
import { type Copy, readerOf } from "@/lib/usage/copy";
import type { LogRecord } from "@/lib/usage/record";
import { outerCallsMade } from "./links";
import { inTimeOrder, type Merged } from "./merged";

export interface Membership {
  name: string;
  known: boolean;
}

/**
 * Names each record's conversation: as the log or the import does, else as that of the response which it continues,
 * else by its first tool call. A turn of a server-held thread also takes the advisor settings of the turn before.
 */
export function joinConversations(records: Merged[]): Map<Merged, Membership> {
  const continued = new Set(records.map(({ record }) => record.previous_id));
  const memberships = new Map<Merged, Membership>();

  function join(merged: Merged, earlier: Merged | undefined) {
    const { record, defaults } = merged;
    const inherited = earlier && memberships.get(earlier);
    if (inherited && record.previous_id === earlier.record.id && !record.advisor_model && !record.advisor_options) {
      record.advisor_model = earlier.record.advisor_model;
      record.advisor_options = earlier.record.advisor_options;
    }
    const name =
      record.conversation ??
      defaults.conversation ??
      inherited?.name ??
      record.previous_id ??
      (record.tool_calls ? record.tool_calls.made?.[0] : record.first_tool_id);
    memberships.set(merged, { name: name ?? record.id, known: name !== undefined || continued.has(record.id) });
  }

  // In most logs no record leads to another, so that order is of no account.
  if (!records.some(({ record }) => record.previous_id || record.tool_calls)) {
    for (const merged of records) join(merged, undefined);
    return memberships;
  }
  const earlierTurnOf = earlierTurnFinder(records);
  for (const start of records.toSorted(inTimeOrder)) {
    // A loop and not a recursion, since a thread can be longer than the stack. The set also ends a forged cycle.
    const unnamed = new Set<Merged>();
    for (
      let next: Merged | undefined = start;
      next && !memberships.has(next) && !unnamed.has(next);
      next = earlierTurnOf(next)
    )
      unnamed.add(next);
    for (const merged of [...unnamed].reverse()) join(merged, earlierTurnOf(merged));
  }
  return memberships;
}

/** Only a call that a logged response made leads anywhere, so a prompt's canned examples join nothing. */
function earlierTurnFinder(records: Merged[]): (merged: Merged) => Merged | undefined {
  const byId = new Map(records.map((merged) => [merged.record.id, merged]));
  const makers = new Map<string | undefined, Merged>();
  for (const merged of records) {
    for (const call of outerCallsMade(merged.record)) {
      const other = makers.get(call);
      if (!other || inTimeOrder(merged, other) < 0) makers.set(call, merged);
    }
  }
  return ({ record: { previous_id, tool_calls } }) =>
    previous_id
      ? byId.get(previous_id)
      : (makers.get(tool_calls?.last_in_history) ?? makers.get(tool_calls?.first_in_history));
}

const beganFirst = (a: LogRecord, b: LogRecord) =>
  Number(Boolean(a.thread)) - Number(Boolean(b.thread)) ||
  (a.time ?? Number.MAX_VALUE) - (b.time ?? Number.MAX_VALUE) ||
  readerOf(b) - readerOf(a) ||
  ascending(a.project ?? "", b.project ?? "");

/** A session's project is where it began, whatever folder it or its subagents moved to. */
export function settleProjects(records: Merged[], copies: Copy[]) {
  const beginnings = new Map<string | undefined, LogRecord>();
  for (const { record } of copies) {
    if (record.source !== "claude_code" || !record.project || !record.conversation) continue;
    const known = beginnings.get(record.conversation);
    if (!known || beganFirst(record, known) < 0) beginnings.set(record.conversation, record);
  }
  if (beginnings.size === 0) return;
  for (const { record } of records) record.project = beginnings.get(record.conversation)?.project ?? record.project;
}
