import { ascending } from "@/lib/collections";
import { type Copy, isEvent, overlaid } from "@/lib/usage/copy";
import { forgottenUnder, LOGGED_LABELS, MARKER, namesFrom, valuesOfNames } from "@/lib/usage/dimensions";
import { mergeRecords } from "@/lib/usage/merge";
import type { ImportDefaults, LogRecord } from "@/lib/usage/record";
import type { Names, RepeatCause } from "@/lib/usage/row";
import type { TimeSource } from "@/lib/usage/stored";
import { timeInId } from "./id-time";

/** One record, from all of its copies. The steps of `derive` fill in what other records show of it. */
export interface Merged {
  /** Not shared with any copy, so the steps of `derive` may change it. */
  record: LogRecord;
  copies: Copy[];
  defaults: ImportDefaults;
  time: number | null;
  timeSource: TimeSource | null;
  mayRepeat?: RepeatCause;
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
  return { record, copies, defaults, time, timeSource, mayRepeat: record.unmatchable && "no_shared_id" };
}

const isMarker = (value: string | undefined) => value?.startsWith(MARKER);

/** Whose traffic a record is. The markers of forgotten values are set aside, so that those labels have no value. */
export function namesOf({ record, defaults }: Merged): Names {
  const tags = record.tags || defaults.tags ? Object.entries({ ...defaults.tags, ...record.tags }) : [];
  const names: Names = {
    tags: tags.length ? Object.fromEntries(tags.sort(([a], [b]) => ascending(a, b))) : undefined,
  };
  for (const name of LOGGED_LABELS) names[name] = record[name];
  names.user ??= defaults.user ?? defaults.token_user;
  if (!LOGGED_LABELS.some((name) => isMarker(names[name])) && !tags.some(([, value]) => isMarker(value))) return names;
  return namesFrom(valuesOfNames(names).map(([name, value]) => [isMarker(value) ? forgottenUnder(name) : name, value]));
}

export const inTimeOrder = (a: Merged, b: Merged) =>
  (a.time ?? 0) - (b.time ?? 0) || ascending(a.record.id, b.record.id);
