import { Rejection } from "@/lib/ingest/parts/fields";
import { RECORD_FORMAT, readerOf } from "@/lib/usage/copy";
import { logRecordSchema } from "@/lib/usage/record";
import type { ReaderFactory } from "./reader";

/** The text-free records that the SDK middleware and `import --server` write. Unknown keys are dropped. */
export const ledgerRecordReader: ReaderFactory = (context) => ({
  read(value) {
    if (!("advisor_ledger" in value)) return false;
    if (!(Number(value.advisor_ledger) >= 1 && Number(value.advisor_ledger) <= RECORD_FORMAT)) {
      throw new Rejection("A newer Advisor Ledger wrote this record. Upgrade this one to read it.");
    }
    const parsed = logRecordSchema.safeParse(value);
    if (!parsed.success) throw new Rejection(`The record's ${String(parsed.error.issues[0]?.path[0])} is not valid.`);
    if (parsed.data.kind === "tombstone") throw new Rejection("The record's kind is not valid.");
    context.emit({ ...parsed.data, reader: readerOf(parsed.data) });
    return true;
  },
});
