import { ascending } from "@/lib/collections";
import { type Copy, isEvent, overlaid } from "@/lib/usage/copy";
import { mergeRecords } from "@/lib/usage/merge";
import type { ImportDefaults, LogRecord } from "@/lib/usage/record";
import type { TimeSource } from "@/lib/usage/stored";
import { timeInId } from "./id-time";

/** One record, from all of its copies. The steps of `derive` fill in what other records show of it. */
export interface Merged {
  /** Its own object, which those steps may change. */
  record: LogRecord;
  copies: Copy[];
  defaults: ImportDefaults;
  time: number | null;
  timeSource: TimeSource | null;
}

const NO_DEFAULTS: ImportDefaults = {};

function latestDefaults(copies: Copy[]): ImportDefaults {
  if (copies.every((copy) => copy.defaults.length === 0)) return NO_DEFAULTS;
  return copies
    .flatMap((copy) => copy.defaults)
    .sort((a, b) => a.rank - b.rank || ascending(JSON.stringify(b.values), JSON.stringify(a.values)))
    .reduce<ImportDefaults>((earlier, { values }) => overlaid(earlier, values) ?? earlier, {});
}

/** What the log says beats what the import was given, which beats what was inferred. */
export function merge(id: string, copies: Copy[]): Merged {
  const record = { ...mergeRecords(copies.map((copy) => copy.record) as [LogRecord]) };
  record.id = id;
  const defaults = latestDefaults(copies);
  const time = record.time ?? defaults.time ?? timeInId(id) ?? timeInId(record.request_id) ?? null;
  const timeSource = time === null ? null : record.time ? "logged" : defaults.time ? "given" : "inferred";
  // A fork copies a response under its own session, but only the session that made it sends an event for it.
  if (isEvent(record)) {
    const makers = copies.flatMap(({ record: one }) => (isEvent(one) ? (one.conversation ?? []) : []));
    record.conversation = makers.sort(ascending)[0] ?? record.conversation;
  }
  return { record, copies, defaults, time, timeSource };
}

export const inTimeOrder = (a: Merged, b: Merged) =>
  (a.time ?? 0) - (b.time ?? 0) || ascending(a.record.id, b.record.id);
