import type { Connection } from "@/db/connection";
import { mergeRecords } from "@/lib/usage/merge";
import type { LogRecord } from "@/lib/usage/record";

/** What all imports together say of a record. Undefined once none says anything. */
export function mergedRecord(store: Connection, recordId: number): LogRecord | undefined {
  const bodies = store.statement("select distinct body from sightings where record_id = ?").pluck().all(recordId);
  const [first, ...rest] = (bodies as string[]).map((body): LogRecord => JSON.parse(body));
  return first && mergeRecords([first, ...rest]);
}
