import { setImmediate } from "node:timers/promises";
import { countOf } from "@/lib/collections";
import { describeError } from "@/lib/errors";
import { summarize } from "@/lib/ingest/summary";
import type { ImportSummary, LiveBatch } from "@/lib/ingest/types";
import { append } from "./append";
import { concluded, importsFor, recordCounts } from "./imports";
import { noEffects } from "./settle";
import type { ImportRow } from "./store";
import type { GroupCopy, Write, Writer } from "./write";

type Stored = ImportSummary & { id: number };

interface Queued {
  batch: LiveBatch;
  resolve(summary: Stored): void;
  reject(error: unknown): void;
}

/** Stores senders' batches. Those that arrive during one write share the next, and each is answered once it is on disk. */
export class LiveWriter {
  private readonly queue: Queued[] = [];
  private isWriting = false;

  constructor(private readonly writer: Writer) {}

  receive(batch: LiveBatch) {
    return new Promise<Stored>((resolve, reject) => {
      this.queue.push({ batch, resolve, reject });
      if (!this.isWriting) void this.drain();
    });
  }

  private async drain() {
    this.isWriting = true;
    // The pause lets in the batches that arrived while a write kept this thread busy.
    for (await setImmediate(); this.queue.length > 0; await setImmediate()) {
      let [taken, copies] = [0, 0];
      for (const { batch } of this.queue) {
        copies += batch.copies.length;
        if (taken > 0 && copies > this.writer.store.copiesPerWrite) break;
        taken++;
      }
      await this.answer(this.queue.splice(0, taken));
    }
    this.isWriting = false;
  }

  private async answer(taken: Queued[]) {
    try {
      const summaries = await this.writer.write((write) =>
        store(
          write,
          taken.map(({ batch }) => batch),
        ),
      );
      for (const [index, { resolve }] of taken.entries()) resolve(summaries[index] as Stored);
    } catch (error) {
      // A fault that one batch sets off must not fail the others that happened to arrive with it.
      if (taken.length > 1 && describeError(error).code === "internal")
        for (const one of taken) await this.answer([one]);
      else for (const { reject } of taken) reject(error);
    }
  }
}

async function store(write: Write, batches: LiveBatch[]): Promise<Stored[]> {
  const rows = await importsFor(
    write,
    batches.map(({ heading }) => heading),
  );
  const incoming = batches.map(({ heading: { name, defaults }, copies }, index) => {
    const id = write.nextId();
    return { read: { id, firstId: id, rank: id, importId: rows[index]?.id as number, name, defaults }, copies };
  });
  const appended = await append(write, incoming);
  const byRead = new Map<number, GroupCopy[]>(incoming.map(({ read }) => [read.id, []]));
  for (const copy of appended.copies()) for (const [readId] of copy.occurrences) byRead.get(readId)?.push(copy);

  write.changes.imports = [...new Set(rows)];
  return incoming.map(({ read }, index) => {
    const [row, { report }] = [rows[index] as ImportRow, batches[index] as LiveBatch];
    const own = byRead.get(read.id) as GroupCopy[];
    const responses = own.filter(({ response }) => response > 0);
    const held = new Set(responses.map(({ response }) => response)).size;
    const runs = countOf(own, ({ record }) => record.kind === "run");
    const summary = summarize(
      [{ name: read.name, report }],
      recordCounts(appended.effects.addTo(noEffects(), [read.id]), held, runs),
    );
    Object.assign(row, concluded(row, summary, "done", write.forgotten), { heartbeat_at: Date.now() });
    if (responses.length > 0) row.lastResponseId = responses.reduce((a, b) => (b.id > a.id ? b : a)).record.id;
    return { id: row.id, ...summary };
  });
}
