import { LedgerError } from "@/lib/errors";
import { noRecords } from "@/lib/ingest/summary";
import type { Destination, EarlierRead, FilePart, RecordCounts } from "@/lib/ingest/types";
import { overlaid, recordLine } from "@/lib/usage/copy";
import type { ImportDefaults } from "@/lib/usage/record";
import { type LedgerServer, postRecords } from "./post";

/** An import that is read here and stored by a server. Only text-free records leave this machine. */
export class RemoteImport implements Destination {
  private readonly bookmarks = new Map<string, EarlierRead>();
  private readonly total = noRecords();

  constructor(
    private readonly server: LedgerServer,
    private readonly defaults: ImportDefaults | undefined,
    private readonly patience: Parameters<typeof postRecords>[2],
  ) {}

  /** Only this process's own reads: the server may since have removed what an earlier one sent. */
  async recall(cacheKey: string) {
    return this.bookmarks.get(cacheKey);
  }

  async write(parts: FilePart[]) {
    const lines = parts.flatMap((part) =>
      part.copies.map(({ record }) => recordLine({ ...record, given: overlaid(record.given, this.defaults) })),
    );
    if (lines.length > 0) {
      const stored = await postRecords(this.server, lines.join(""), this.patience);
      if (stored.rejected_count > 0)
        throw new LedgerError("upstream", `The server rejected records: ${stored.rejected[0]?.reason}`);
      for (const count of Object.keys(this.total) as (keyof RecordCounts)[]) this.total[count] += stored[count] ?? 0;
    }
    for (const { serial, end } of parts)
      if (end?.cacheKey) this.bookmarks.set(end.cacheKey, { id: serial, bookmark: end.bookmark });
  }

  async counts() {
    return this.total;
  }
}
