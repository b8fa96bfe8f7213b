import type { RecordSink } from "@/lib/logs/read-source";
import type { Place } from "@/lib/logs/report";
import { mergeRecords, standingOf } from "@/lib/usage/merge";
import type { Given, LogRecord } from "@/lib/usage/record";
import type { Sighting } from "./types";

const SIGHTINGS_PER_PART = 1000;

/** Gathers one file's records into parts, merging the lines of one response as they come. */
export class Collector implements RecordSink {
  private groups = new Map<string, { place: Place; copies: [LogRecord, ...LogRecord[]] }>();
  private size = 0;

  constructor(
    private readonly given: Given | undefined,
    private readonly send: (sightings: Sighting[]) => Promise<void>,
  ) {}

  add(record: LogRecord, place: Place) {
    const key = standingOf(record) + record.id;
    const group = this.groups.get(key);
    if (group) group.copies.push(record);
    else this.groups.set(key, { place, copies: [record] });
    this.size++;
  }

  breathe() {
    return this.size >= SIGHTINGS_PER_PART ? this.send(this.take()) : undefined;
  }

  take(): Sighting[] {
    const sightings: Sighting[] = [];
    for (const { place, copies } of this.groups.values()) {
      const record = mergeRecords(copies);
      // A sender's record may carry options of its own, and both sets must count.
      if (this.given)
        record.given = record.given ? mergeRecords([record, { ...record, given: this.given }]).given : this.given;
      sightings.push({ record, entry: place.entry, line: place.line });
    }
    this.groups = new Map();
    this.size = 0;
    return sightings;
  }
}
