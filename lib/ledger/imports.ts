import { utcDay } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { scrubbedSummary } from "@/lib/ingest/private-names";
import { addSummary, emptySummary } from "@/lib/ingest/summary";
import type { ImportHeading, ImportSummary, RecordCounts } from "@/lib/ingest/types";
import { isAlive } from "@/lib/processes";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { Effects } from "./settle";
import type { ImportRow } from "./store";
import type { Write } from "./write";

export const HEARTBEAT_MS = 5000;
const MISSED_HEARTBEATS = 12;

export const removedMeanwhile = () =>
  new LedgerError("conflict", "An import that this one builds on was removed meanwhile. Import again.");

function newImport({ name: given, via, defaults }: ImportHeading, forgotten: Forgotten): Omit<ImportRow, "id"> {
  const [name, now] = [forgotten.scrubbed(given), Date.now()];
  const row = { name, via, started_at: now, heartbeat_at: now, pid: process.pid, summary: null, error: null };
  // A sender is answered batch by batch and retries what was not, so its import is never half done.
  if (via === "live") return { ...row, sender_day: `${utcDay(now)} ${name}`, status: "done", given: null };
  return { ...row, sender_day: null, status: "running", given: forgotten.masked(defaults) ?? null };
}

/** The row for each heading: a new one, or that of its sender and day. Headings of one sender get the same object. */
export async function importsFor(write: Write, headings: ImportHeading[]): Promise<ImportRow[]> {
  const fresh = headings.map((heading) => newImport(heading, write.forgotten));
  const senderDays = fresh.flatMap(({ sender_day }) => sender_day ?? []);
  const stored = senderDays.length > 0 ? await write.reader.findImports({ senderDays }) : [];
  const shared = new Map(stored.map((row) => [row.sender_day, row]));
  return fresh.map((row) => {
    const create = () => ({ ...row, id: ++write.state.lastImportId });
    return row.sender_day ? getOrCreate(shared, row.sender_day, create) : create();
  });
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
    // `sender_day` holds the name and must be unique, so it is cleared rather than scrubbed. The sender's next batch
    // then begins a new import.
    sender_day: name === row.name ? row.sender_day : null,
    given: forgotten.masked(row.given),
    summary: row.summary && scrubbedSummary(row.summary, forgotten),
    error: row.error && forgotten.scrubbed(row.error),
  };
}

/** `held` is how many responses the import has a copy of. */
export function recordCounts({ added, changed, alike, pruned }: Effects, held: number, runs: number): RecordCounts {
  // A later copy can show two added responses to be one. Responses that differ only by a given time share their copy.
  const fresh = Math.min(added, held);
  return {
    responses_new: fresh,
    responses_known: held - fresh,
    responses_changed: changed,
    responses_alike: alike,
    responses_pruned: pruned,
    runs,
  };
}

/**
 * Whether a process is still working. A killed one cannot record its end, so its pid is checked, and its heartbeat too
 * in case the pid has been reused.
 */
export const isAtWork = (pid: number, heartbeatAt: number) =>
  isAlive(pid) && Date.now() - heartbeatAt < MISSED_HEARTBEATS * HEARTBEAT_MS;

export const withStatus = (row: ImportRow): ImportRow =>
  row.status !== "running" || isAtWork(row.pid, row.heartbeat_at) ? row : { ...row, status: "interrupted" };
