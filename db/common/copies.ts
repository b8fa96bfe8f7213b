import type { LoggedCopy } from "@/lib/ingest/types";
import type { Copy } from "@/lib/usage/copy";
import { derive } from "@/lib/usage/derive";
import type { Forgotten } from "@/lib/usage/forgotten";
import { bodyOf } from "@/lib/usage/record-body";

/** How many of the places where a response was logged are listed. */
export const MOST_ORIGINS = 100;

/** A copy without forgotten values, and with its sender's defaults beside it, so that equal records have equal bodies. */
export function asStored({ record: logged, body }: LoggedCopy, forgotten: Forgotten) {
  const given = forgotten.masked(logged.given);
  const record = forgotten.masked(given ? { ...logged, given: undefined } : logged);
  return { record, given, body: (record === logged && body) || bodyOf(record) };
}

/** Derives a group afresh, since the merged record is not stored. The id is its own, or one that a copy was logged under. */
export function responseAmong(copies: Copy[], id: string) {
  const records = derive(copies).flatMap(({ name, records: own }) =>
    own.map((record) => ({ ...record, conversation: name })),
  );
  return (
    records.find((record) => record.id === id) ??
    records.findLast((record) => record.copies.some((copy) => copy.record.id === id))
  );
}
