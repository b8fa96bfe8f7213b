import { utcDay } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { scrubbedSummary } from "@/lib/ingest/private-names";
import { addSummary, emptySummary } from "@/lib/ingest/summary";
import type { ImportHeading, ImportSummary, RecordCounts } from "@/lib/ingest/types";
import type { StoredImport } from "@/lib/query/usage-store";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { Changes } from "./derived";

export interface ImportRow extends StoredImport {
  /** Live batches of one sender and UTC day share an import. */
  sender_day: string | null;
  pid: number;
}

export const HEARTBEAT_MS = 5000;
const MISSED_HEARTBEATS = 12;

export const removedMeanwhile = () =>
  new LedgerError("conflict", "An import that this one builds on was removed meanwhile. Import again.");

export function newImport({ name: given, via, defaults }: ImportHeading, forgotten: Forgotten): Omit<ImportRow, "id"> {
  const [name, now] = [forgotten.scrubbed(given), Date.now()];
  const row = { name, via, started_at: now, heartbeat_at: now, pid: process.pid, summary: null, error: null };
  // A sender is answered batch by batch and retries what was not, so its import is never half done.
  if (via === "live") return { ...row, sender_day: `${utcDay(now)} ${name}`, status: "done", given: null };
  return { ...row, sender_day: null, status: "running", given: forgotten.masked(defaults) ?? null };
}

/** What changes in an import's row when a summary comes. A live one adds up those of its batches. */
export function concluded(row: ImportRow, summary: ImportSummary, status: "running" | "done", forgotten: Forgotten) {
  const earlier = (row.via === "live" && row.summary) || emptySummary();
  return { status, summary: addSummary(earlier, scrubbedSummary(summary, forgotten)) };
}

export function maskedImport<Row extends ImportRow>(row: Row, forgotten: Forgotten): Row {
  const name = forgotten.scrubbed(row.name);
  return {
    ...row,
    name,
    // It must be unique, and without it the sender's next batch just begins a new import.
    sender_day: name === row.name ? row.sender_day : null,
    given: forgotten.masked(row.given),
    summary: row.summary && scrubbedSummary(row.summary, forgotten),
    error: row.error && forgotten.scrubbed(row.error),
  };
}

/** `held` is how many responses the import has a copy of. */
export function recordCounts({ added, changed }: Changes, held: number, runs: number): RecordCounts {
  // A copy that shows two stored responses to be one lowers the store's count.
  const fresh = Math.max(0, added);
  return { responses_new: fresh, responses_known: Math.max(0, held - fresh), responses_changed: changed, runs };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A killed import could not say so itself. The heartbeat covers a process id that has been used again. */
export function withStatus<Row extends ImportRow>(row: Row): Row {
  const isGoing = () => isAlive(row.pid) && Date.now() - row.heartbeat_at < MISSED_HEARTBEATS * HEARTBEAT_MS;
  return row.status !== "running" || isGoing() ? row : { ...row, status: "interrupted" };
}
