import { eq } from "drizzle-orm";
import type { Connection } from "@/db/connection";
import { utcDay } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { addSummary, emptySummary } from "@/lib/ingest/summary";
import type { Bookmark, Destination, FilePart, ImportHeading, ImportSummary } from "@/lib/ingest/types";
import { Posting } from "./posting/posting";
import { imports } from "./schema";

export const HEARTBEAT_MS = 5000;

/** A reading and all that it builds on. */
const LINEAGE = `with recursive lineage(id, base_id) as (
  select id, base_id from readings where id = ? union all select readings.id, readings.base_id from readings
  join lineage on readings.id = lineage.base_id) select id from lineage`;

const COUNT_BY_KIND = `select kind, count(*) from records where id in (
  select record_id from json_each(?) cross join sightings on reading_id = value) group by kind`;

const removedMeanwhile = () =>
  new LedgerError("conflict", "An import that this one builds on was removed meanwhile. Import again.");

/** One import into a store. */
export class ImportWriter implements Destination {
  private readonly readingBySerial = new Map<number, number>();
  private readonly ownReadings = new Set<number>();
  private readonly heartbeat: NodeJS.Timeout;
  private newResponses = 0;

  private constructor(
    private readonly store: Connection,
    readonly id: number,
    private readonly isLive: boolean,
  ) {
    // A beat that cannot be written only makes the import look interrupted until it ends.
    this.heartbeat = setInterval(() => this.update({}).catch(() => {}), HEARTBEAT_MS).unref();
  }

  static async begin(store: Connection, heading: ImportHeading): Promise<ImportWriter> {
    const now = Date.now();
    const isLive = heading.via === "live";
    const sender_day = isLive ? `${utcDay(now)} ${heading.name}` : null;
    const findShared = () =>
      sender_day
        ? store.orm.select({ id: imports.id }).from(imports).where(eq(imports.sender_day, sender_day)).get()
        : undefined;
    // A sender is answered batch by batch and retries what was not, so its import is never half done.
    const row = {
      ...heading,
      sender_day,
      status: isLive ? "done" : "running",
      started_at: now,
      heartbeat_at: now,
      pid: process.pid,
    } as const;
    const { id } =
      findShared() ??
      (await store.write(() => findShared() ?? store.orm.insert(imports).values(row).returning().get()));
    return new ImportWriter(store, id, isLive);
  }

  async recall(cacheKey: string) {
    const latest = this.store.statement(
      "select id, bookmark from readings where cache_key = ? order by id desc limit 1",
    );
    const found = latest.get(cacheKey) as { id: number; bookmark: string } | undefined;
    return found && { id: found.id, bookmark: JSON.parse(found.bookmark) as Bookmark };
  }

  async reuse(readingIds: number[]) {
    await this.store.writeAhead(() => {
      for (const id of readingIds) this.adopt(id);
    });
  }

  async write(parts: FilePart[]) {
    const newResponses = await this.store.writeAhead(() => {
      if (!this.store.statement("select 1 from imports where id = ?").get(this.id)) throw removedMeanwhile();
      const posting = new Posting(this.store);
      let added = 0;
      for (const part of parts) {
        const readingId = this.readingBySerial.get(part.serial) ?? this.startReading(part);
        added += posting.addSightings(readingId, part.copies);
        if (part.end) this.endReading(part, readingId);
      }
      posting.settle();
      return added;
    });
    this.newResponses += newResponses;
  }

  async counts() {
    const rows = this.store
      .statement(COUNT_BY_KIND)
      .raw()
      .all(JSON.stringify([...this.ownReadings]));
    const { response = 0, run = 0 } = Object.fromEntries(rows as [string, number][]);
    return { responses_new: this.newResponses, responses_known: response - this.newResponses, runs: run };
  }

  async conclude(summary: ImportSummary, status: "running" | "done") {
    if (status === "done") clearInterval(this.heartbeat);
    await this.store.write(() => {
      const earlier =
        this.isLive && this.store.orm.select().from(imports).where(eq(imports.id, this.id)).get()?.summary;
      this.set({ status, summary: addSummary(earlier || emptySummary(), summary) });
    });
  }

  async interrupt(error: string) {
    clearInterval(this.heartbeat);
    if (!this.isLive) await this.update({ status: "interrupted", error });
  }

  private update(values: Partial<typeof imports.$inferInsert>) {
    return this.store.write(() => this.set(values));
  }

  private set(values: Partial<typeof imports.$inferInsert>) {
    this.store.orm
      .update(imports)
      .set({ ...values, heartbeat_at: Date.now() })
      .where(eq(imports.id, this.id))
      .run();
  }

  private startReading({ serial, name, baseId }: FilePart): number {
    if (baseId) this.adopt(baseId);
    const id = this.store.statement("insert into readings (name, base_id) values (?, ?)").run(name, baseId ?? null)
      .lastInsertRowid as number;
    this.link(id);
    this.readingBySerial.set(serial, id);
    return id;
  }

  private endReading({ serial, end }: FilePart, readingId: number) {
    this.readingBySerial.delete(serial);
    if (!end?.cacheKey) return;
    this.store
      .statement("update readings set cache_key = ?, bookmark = ? where id = ?")
      .run(end.cacheKey, JSON.stringify(end.bookmark), readingId);
  }

  private adopt(readingId: number) {
    if (this.ownReadings.has(readingId)) return;
    const lineage = this.store.statement(LINEAGE).pluck().all(readingId) as number[];
    if (lineage.length === 0) throw removedMeanwhile();
    for (const id of lineage) this.link(id);
  }

  private link(readingId: number) {
    this.store
      .statement("insert or ignore into import_readings (import_id, reading_id) values (?, ?)")
      .run(this.id, readingId);
    this.ownReadings.add(readingId);
  }
}
