import { eq } from "drizzle-orm";
import { utcDay } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { maskedBookmark, scrubbedSummary } from "@/lib/ingest/private-names";
import { addSummary, emptySummary } from "@/lib/ingest/summary";
import type { Bookmark, Destination, FilePart, ImportHeading, ImportSummary } from "@/lib/ingest/types";
import type { Connection } from "../connection";
import { nextNumber } from "../settings/values";
import { appendCopies } from "./copies/append";
import { forgottenIn } from "./copies/forget";
import { COPIES_OF_PASSES } from "./copies/holdings";
import { applyDefaults } from "./copies/reuse";
import { deriveAbandoned, deriveStale } from "./derived/catch-up";
import { Deriver } from "./derived/deriver";
import { HEARTBEAT_MS } from "./imports";
import { imports } from "./schema";

/** A pass and all that it builds on. */
const LINEAGE = `with recursive lineage(id, base_id) as (
  select id, base_id from passes where id = ? union all select passes.id, passes.base_id from passes
  join lineage on passes.id = lineage.base_id) select id from lineage`;

/** A record's JSON begins with its kind, which spares parsing it. */
const COUNT_HELD = `select count(distinct response), count(*) filter (where body glob '{"kind":"run"*')
  from copies where id in (${COPIES_OF_PASSES})`;

const removedMeanwhile = () =>
  new LedgerError("conflict", "An import that this one builds on was removed meanwhile. Import again.");

/** One import into a store, or one batch of a live one. */
export class ImportWriter implements Destination {
  private readonly passBySerial = new Map<number, number>();
  private readonly ownPasses = new Set<number>();
  private readonly heartbeat: NodeJS.Timeout;
  private readonly derived = { added: 0, changed: 0 };
  private hasSendersDefaults = false;
  private rank: number | undefined;

  private constructor(
    private readonly connection: Connection,
    readonly id: number,
    private readonly heading: ImportHeading,
  ) {
    // A beat that cannot be written only makes the import look interrupted until it ends.
    this.heartbeat = setInterval(() => this.update({}).catch(() => {}), HEARTBEAT_MS).unref();
  }

  static async begin(connection: Connection, heading: ImportHeading): Promise<ImportWriter> {
    await deriveAbandoned(connection);
    const { orm } = connection;
    const { via } = heading;
    const forgotten = forgottenIn(connection);
    const [name, defaults] = [forgotten.scrubbed(heading.name), forgotten.masked(heading.defaults)];
    const now = Date.now();
    const sender_day = via === "live" ? `${utcDay(now)} ${name}` : null;
    const findShared = () =>
      sender_day
        ? orm.select({ id: imports.id }).from(imports).where(eq(imports.sender_day, sender_day)).get()
        : undefined;
    // A sender is answered batch by batch and retries what was not, so its import is never half done.
    const own = sender_day ? ({ status: "done" } as const) : ({ status: "running", given: defaults } as const);
    const row = { name, via, sender_day, ...own, started_at: now, heartbeat_at: now, pid: process.pid };
    const { id } =
      findShared() ?? (await connection.write(() => findShared() ?? orm.insert(imports).values(row).returning().get()));
    return new ImportWriter(connection, id, heading);
  }

  async recall(cacheKey: string) {
    const latest = this.connection.statement(
      "select id, bookmark from passes where cache_key = ? order by id desc limit 1",
    );
    const found = latest.get(cacheKey) as { id: number; bookmark: string } | undefined;
    return found && { id: found.id, bookmark: JSON.parse(found.bookmark) as Bookmark };
  }

  reuse(passIds: number[]) {
    return this.deriving(() => {
      for (const id of passIds) this.adopt(id);
    });
  }

  write(parts: FilePart[]) {
    this.hasSendersDefaults ||= parts.some(({ copies }) => copies.some(({ record }) => record.given));
    return this.deriving((deriver) => {
      const batches = parts.map((part) => {
        const passId = this.passBySerial.get(part.serial) ?? this.startPass(part);
        if (part.end) this.endPass(part, passId);
        return { passId, copies: part.copies };
      });
      appendCopies(this.connection, deriver, batches, this.defaults);
    });
  }

  async counts() {
    await this.finishDeriving();
    const [held, runs] = this.connection
      .statement(COUNT_HELD)
      .raw()
      .get(JSON.stringify([...this.ownPasses])) as [number, number];
    // A copy that shows two stored responses to be one lowers the store's count.
    const added = Math.max(0, this.derived.added);
    return {
      responses_new: added,
      responses_known: Math.max(0, held - added),
      responses_changed: this.derived.changed,
      runs,
    };
  }

  async conclude(summary: ImportSummary, status: "running" | "done") {
    if (status === "done") clearInterval(this.heartbeat);
    await this.connection.write(() => {
      const earlier =
        this.isLive && this.connection.orm.select().from(imports).where(eq(imports.id, this.id)).get()?.summary;
      this.set({ status, summary: addSummary(earlier || emptySummary(), scrubbedSummary(summary, this.forgotten)) });
    });
  }

  async interrupt(error: string) {
    clearInterval(this.heartbeat);
    if (!this.isLive) await this.update({ status: "interrupted", error: this.forgotten.scrubbed(error) });
    await this.finishDeriving();
  }

  /** Read afresh each time, since a value can be forgotten while an import runs. */
  private get forgotten() {
    return forgottenIn(this.connection);
  }

  private get defaults() {
    return this.forgotten.masked(this.heading.defaults);
  }

  private get isLive() {
    return this.heading.via === "live";
  }

  private async deriving(work: (deriver: Deriver) => void) {
    const { connection } = this;
    const counts = await connection.writeAhead(() => {
      if (!connection.statement("select 1 from imports where id = ?").get(this.id)) throw removedMeanwhile();
      this.rank ??= nextNumber(connection, "import_rank");
      const deriver = new Deriver(connection, { importId: this.id, countsChanges: this.mayRelabel });
      work(deriver);
      deriver.finish();
      return deriver.counts;
    });
    this.count(counts);
  }

  private async finishDeriving() {
    this.count(await deriveStale(this.connection, [this.id], this.mayRelabel));
  }

  private get mayRelabel() {
    return this.heading.defaults !== undefined || this.hasSendersDefaults;
  }

  private count({ added, changed }: Deriver["counts"]) {
    this.derived.added += added;
    this.derived.changed += changed;
  }

  private update(values: Partial<typeof imports.$inferInsert>) {
    return this.connection.write(() => this.set(values));
  }

  private set(values: Partial<typeof imports.$inferInsert>) {
    this.connection.orm
      .update(imports)
      .set({ ...values, heartbeat_at: Date.now() })
      .where(eq(imports.id, this.id))
      .run();
  }

  private startPass({ serial, name, baseId }: FilePart): number {
    if (baseId) this.adopt(baseId);
    const id = this.connection
      .statement("insert into passes (name, base_id) values (?, ?)")
      .run(this.forgotten.scrubbed(name), baseId ?? null).lastInsertRowid as number;
    this.hold(id);
    this.passBySerial.set(serial, id);
    return id;
  }

  private endPass({ serial, end }: FilePart, passId: number) {
    this.passBySerial.delete(serial);
    if (!end?.cacheKey) return;
    this.connection
      .statement("update passes set cache_key = ?, bookmark = ? where id = ?")
      .run(end.cacheKey, JSON.stringify(maskedBookmark(end.bookmark, this.forgotten)), passId);
  }

  /** Counts an earlier import's pass as this one's too, under this one's defaults. */
  private adopt(passId: number) {
    if (this.ownPasses.has(passId)) return;
    const lineage = this.connection.statement(LINEAGE).pluck().all(passId) as number[];
    if (lineage.length === 0) throw removedMeanwhile();
    const { defaults } = this;
    for (const id of lineage.filter((other) => !this.ownPasses.has(other))) {
      if (defaults) applyDefaults(this.connection, this.id, id, defaults);
      this.hold(id);
    }
  }

  private hold(passId: number) {
    const defaults = JSON.stringify(this.defaults) ?? null;
    this.connection
      .statement("insert or replace into import_passes values (?, ?, ?, ?)")
      .run(this.id, passId, this.rank, defaults);
    this.ownPasses.add(passId);
  }
}
