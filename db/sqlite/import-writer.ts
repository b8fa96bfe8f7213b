import { eq } from "drizzle-orm";
import { addChanges } from "@/db/common/derived";
import { concluded, HEARTBEAT_MS, newImport, recordCounts, removedMeanwhile } from "@/db/common/imports";
import { maskedBookmark } from "@/lib/ingest/private-names";
import type {
  Bookmark,
  Destination,
  FilePart,
  ImportHeading,
  ImportSummary,
  ScoreDestination,
} from "@/lib/ingest/types";
import type { Score } from "@/lib/usage/score";
import type { Connection } from "../connection";
import { nextNumber } from "../settings/values";
import { appendCopies } from "./copies/append";
import { forgottenIn } from "./copies/forget";
import { countHeld } from "./copies/holdings";
import { applyDefaults } from "./copies/reuse";
import { deriveAbandoned, deriveStale } from "./derived/catch-up";
import { Deriver } from "./derived/deriver";
import { imports } from "./schema";
import { ScoreWriter } from "./scores";

/** A pass and all that it builds on. */
const LINEAGE = `with recursive lineage(id, base_id) as (
  select id, base_id from passes where id = ? union all select passes.id, passes.base_id from passes
  join lineage on passes.id = lineage.base_id) select id from lineage`;

/** One import into a store, or one batch of a live one. */
export class ImportWriter implements Destination, ScoreDestination {
  private readonly passBySerial = new Map<number, number>();
  private readonly ownPasses = new Set<number>();
  private readonly heartbeat: NodeJS.Timeout;
  private readonly derived = { added: 0, changed: 0 };
  private readonly scores: ScoreWriter;
  private hasSendersDefaults = false;
  private rank: number | undefined;

  private constructor(
    private readonly connection: Connection,
    readonly id: number,
    private readonly heading: ImportHeading,
  ) {
    this.scores = new ScoreWriter(connection, id);
    // A beat that cannot be written only makes the import look interrupted until it ends.
    this.heartbeat = setInterval(() => this.update({}).catch(() => {}), HEARTBEAT_MS).unref();
  }

  static async begin(connection: Connection, heading: ImportHeading): Promise<ImportWriter> {
    await deriveAbandoned(connection);
    const { orm } = connection;
    const row = newImport(heading, forgottenIn(connection));
    const { sender_day } = row;
    const findShared = () =>
      sender_day
        ? orm.select({ id: imports.id }).from(imports).where(eq(imports.sender_day, sender_day)).get()
        : undefined;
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
    const [held, runs] = this.connection.read(() => countHeld(this.connection, [...this.ownPasses]));
    return recordCounts(this.derived, held, runs);
  }

  writeScores(scores: Score[]) {
    return this.connection.writeAhead(() => {
      this.refuseIfRemoved();
      this.scores.write(scores);
    });
  }

  async scoreCounts() {
    return this.scores.counts();
  }

  async conclude(summary: ImportSummary, status: "running" | "done") {
    if (status === "done") clearInterval(this.heartbeat);
    await this.connection.write(() => {
      const row = this.connection.orm.select().from(imports).where(eq(imports.id, this.id)).get();
      if (row) this.set(concluded(row, summary, status, this.forgotten));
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

  private refuseIfRemoved() {
    if (!this.connection.statement("select 1 from imports where id = ?").get(this.id)) throw removedMeanwhile();
  }

  private async deriving(work: (deriver: Deriver) => void) {
    const { connection } = this;
    const counts = await connection.writeAhead(() => {
      this.refuseIfRemoved();
      this.rank ??= nextNumber(connection, "import_rank");
      const deriver = new Deriver(connection, { importId: this.id, countsChanges: this.mayRelabel });
      work(deriver);
      deriver.finish();
      return deriver.counts;
    });
    addChanges(this.derived, counts);
  }

  private async finishDeriving() {
    addChanges(this.derived, await deriveStale(this.connection, [this.id], this.mayRelabel));
  }

  private get mayRelabel() {
    return this.heading.defaults !== undefined || this.hasSendersDefaults;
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
