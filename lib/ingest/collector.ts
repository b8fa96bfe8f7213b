import { mergeRecords, standingOf } from "@/lib/usage/merge";
import type { ImportDefaults, LogRecord } from "@/lib/usage/record";
import type { Place } from "./file-report";
import type { RecordSink } from "./read-source";
import type { LoggedCopy } from "./types";

const COPIES_PER_PART = 1000;

/** Gathers one file's records into parts, merging the lines of one response as they come. */
export class Collector implements RecordSink {
  private groups = new Map<string, { place: Place; copies: [LogRecord, ...LogRecord[]] }>();
  private size = 0;

  constructor(
    private readonly given: ImportDefaults | undefined,
    private readonly send: (copies: LoggedCopy[]) => Promise<void>,
  ) {}

  add(record: LogRecord, place: Place) {
    const key = standingOf(record) + record.id;
    const group = this.groups.get(key);
    if (group) group.copies.push(record);
    else this.groups.set(key, { place, copies: [record] });
    this.size++;
  }

  breathe() {
    return this.size >= COPIES_PER_PART ? this.send(this.take()) : undefined;
  }

  take(): LoggedCopy[] {
    const merged: LoggedCopy[] = [];
    for (const { place, copies } of this.groups.values()) {
      const record = mergeRecords(copies);
      // A sender's record may carry options of its own, and both sets must count.
      if (this.given)
        record.given = record.given ? mergeRecords([record, { ...record, given: this.given }]).given : this.given;
      merged.push({ record, entry: place.entry, line: place.line });
    }
    this.groups = new Map();
    this.size = 0;
    return merged;
  }
}
