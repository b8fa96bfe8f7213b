import { mergeRecords } from "@/lib/usage/merge";
import type { LogRecord } from "@/lib/usage/record";
import type { Store } from "./store";

/** What all imports together say of a record. Undefined once none says anything. */
export function mergedRecord(store: Store, recordId: number): LogRecord | undefined {
  const bodies = store.statement("select distinct body from sightings where record_id = ?").pluck().all(recordId);
  const [first, ...rest] = (bodies as string[]).map((body): LogRecord => JSON.parse(body));
  return first && mergeRecords([first, ...rest]);
}
