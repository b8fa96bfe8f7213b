import { addChanges, type Changes } from "@/db/common/derived";
import { concluded, HEARTBEAT_MS, newImport, recordCounts, removedMeanwhile } from "@/db/common/imports";
import { maskedBookmark } from "@/lib/ingest/private-names";
import type {
  Destination,
  EarlierPass,
  FilePart,
  ImportHeading,
  ImportSummary,
  ScoreDestination,
} from "@/lib/ingest/types";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { Score } from "@/lib/usage/score";
import { Arrivals } from "./arrivals";
import { Holders, isHeldBySql } from "./copies/groups";
import { latestPasses, type Pass, putPass, withLineage } from "./copies/passes";
import type { Database } from "./database";
import { COPIES_PER_WRITE, settle } from "./derived/deriver";
import { type Import, importOfSenderDay, importsNumbered, putImport } from "./imports";
import { ScoreWriter } from "./scores";
import type { State } from "./state";
import { runTask, writingTo } from "./tasks";
import type { Write } from "./write";

/** A write that this import has begun, with its row as stored and all that has been forgotten so far. */
interface Turn {
  write: Write;
  row: Import;
  forgotten: Forgotten;
}

/** One import into ClickHouse, or one batch of a live one. */
export class ImportWriter implements Destination, ScoreDestination {
  private readonly passBySerial = new Map<number, Pass>();
  /** The first pass of the file, for each pass that this import holds. */
  private readonly ownPasses = new Map<number, number>();
  private readonly heartbeat: NodeJS.Timeout;
  private readonly changes: Changes = { added: 0, changed: 0 };
  private readonly scores: ScoreWriter;
  private earlierPasses: Promise<Map<string, EarlierPass>> | undefined;
  private waiting: FilePart[] = [];
  private waitingCopies = 0;
  private copiesPerWrite = COPIES_PER_WRITE;
  private sending = Promise.resolve();
  private hasSendersDefaults = false;
  private lastResponseId: string | undefined;
  private rank: number | undefined;

  private constructor(
    private readonly database: Database,
    readonly id: number,
    private readonly heading: ImportHeading,
    /** As of this import's latest turn. */
    private forgotten: Forgotten,
  ) {
    this.scores = new ScoreWriter(database.server, id);
    // A beat that cannot be written only makes the import look interrupted until it ends.
    this.heartbeat = setInterval(() => this.update(() => ({})).catch(() => {}), HEARTBEAT_MS).unref();
  }

  static async begin(database: Database, state: State, heading: ImportHeading): Promise<ImportWriter> {
    const findShared = async ({ sender_day }: Omit<Import, "id">) =>
      sender_day ? importOfSenderDay(database.server, sender_day) : undefined;
    const forgotten = await database.forgotten(state);
    const { id } =
      (await findShared(newImport(heading, forgotten))) ??
      (await writingTo(database, async (write) => {
        const fresh = newImport(heading, await database.forgotten(write.state));
        const shared = await findShared(fresh);
        if (shared) return shared;
        const row = { ...fresh, id: ++write.state.lastImportId };
        putImport(write, row);
        await write.commit();
        return row;
      }));
    return new ImportWriter(database, id, heading, forgotten);
  }

  async recall(cacheKey: string) {
    this.earlierPasses ??= latestPasses(this.database.server);
    return (await this.earlierPasses).get(cacheKey);
  }

  reuse(passIds: number[]) {
    return this.inTurn((turn) => this.adopt(turn, passIds));
  }

  /** Gathers a large write, and lets the caller read on as soon as the one before it is stored. */
  async write(parts: FilePart[]) {
    for (const part of parts) {
      this.waiting.push(part);
      this.waitingCopies += part.copies.length + 1;
    }
    if (this.waitingCopies < this.copiesPerWrite) return;
    const earlier = this.sending;
    // A failure comes out at the next write, or at the end.
    this.flush().catch(() => {});
    await earlier;
  }

  async counts() {
    await this.flush();
    const [[held, runs] = [0, 0]] = await this.database.server.select<[number, number]>(
      `select uniqExactIf(response, response > 0), countIf(is_run = 1) from copies final
      where ${isHeldBySql([...this.ownPasses.keys()])}`,
    );
    return recordCounts(this.changes, held, runs);
  }

  writeScores(scores: Score[]) {
    return this.inTurn(({ write }) => this.scores.write(write, scores));
  }

  scoreCounts() {
    return this.scores.counts();
  }

  async conclude(summary: ImportSummary, status: "running" | "done") {
    if (status === "done") clearInterval(this.heartbeat);
    await this.flush();
    await this.update(({ row, forgotten }) => ({
      ...concluded(row, summary, status, forgotten),
      lastResponseId: this.lastResponseId ?? row.lastResponseId,
    }));
  }

  async interrupt(error: string) {
    clearInterval(this.heartbeat);
    await this.flush().catch(() => {});
    if (this.heading.via !== "live")
      await this.update(({ forgotten }) => ({ status: "interrupted", error: forgotten.scrubbed(error) }));
  }

  private inTurn(work: (turn: Turn) => Promise<void> | void) {
    const { database } = this;
    return writingTo(database, async (write) => {
      const [row] = await importsNumbered(database.server, [this.id]);
      if (!row) throw removedMeanwhile();
      this.forgotten = await database.forgotten(write.state);
      await work({ write, row, forgotten: this.forgotten });
      await write.commit();
    });
  }

  private update(changesOf: (turn: Turn) => Partial<Import>) {
    return this.inTurn((turn) => putImport(turn.write, { ...turn.row, ...changesOf(turn), heartbeat_at: Date.now() }));
  }

  /** Writes follow one another, so that a file's end is never stored before its records, or after a failure. */
  private flush(): Promise<void> {
    const parts = this.waiting;
    [this.waiting, this.waitingCopies] = [[], 0];
    if (parts.length === 0) return this.sending;
    const preparing = Arrivals.of(parts, this.heading.defaults, this.forgotten);
    preparing.catch(() => {});
    this.sending = this.sending.then(() => preparing).then((ready) => this.inTurn((turn) => this.append(turn, ready)));
    return this.sending;
  }

  private async append(turn: Turn, prepared: Arrivals) {
    const { write, forgotten } = turn;
    const { parts } = prepared;
    // A value that was forgotten meanwhile must not be stored again.
    const arrivals =
      prepared.forgotten === forgotten ? prepared : await Arrivals.of(parts, this.heading.defaults, forgotten);
    await this.adopt(
      turn,
      parts.flatMap(({ baseId }) => baseId ?? []),
    );
    const passes = new Set<Pass>();
    const passIdsBySerial = new Map<number, number>();
    for (const part of parts) {
      const pass = this.passBySerial.get(part.serial) ?? this.startPass(turn, part);
      passes.add(
        Object.assign(pass, { name: forgotten.scrubbed(pass.name), defaults: forgotten.masked(pass.defaults) }),
      );
      if (part.end) await this.endPass(part, pass, forgotten);
      passIdsBySerial.set(part.serial, pass.id);
      this.hasSendersDefaults ||= part.copies.some(({ record }) => record.given !== undefined);
    }
    for (const pass of passes) putPass(write, pass);
    const holders = new Holders(this.database.server, forgotten, { unsent: [...passes] });
    const mayRelabel = this.heading.defaults !== undefined || this.hasSendersDefaults;
    const groups = arrivals.numbered(write, passIdsBySerial);
    const { describer } = arrivals;
    const { responses, largestGroup, ...changes } = await settle(write, holders, groups, { mayRelabel, describer });
    addChanges(this.changes, changes);
    // A group is derived whole, so one that every write adds to would cost its square unless the writes grew with it.
    this.copiesPerWrite = Math.max(COPIES_PER_WRITE, largestGroup);
    const own = responses.filter(({ holdings }) => holdings.some(([passId]) => this.ownPasses.has(passId)));
    if (own.length > 0) this.lastResponseId = own.reduce((a, b) => (b.id > a.id ? b : a)).record.id;
  }

  private hold({ write, forgotten }: Turn, pass: Omit<Pass, "importId" | "rank" | "defaults">): Pass {
    this.rank ??= write.nextId();
    this.ownPasses.set(pass.id, pass.firstId);
    return { ...pass, importId: this.id, rank: this.rank, defaults: forgotten.masked(this.heading.defaults) };
  }

  private startPass(turn: Turn, { serial, name, baseId }: FilePart): Pass {
    const id = turn.write.nextId();
    const pass = this.hold(turn, { id, name, baseId, firstId: this.ownPasses.get(baseId ?? id) ?? id });
    this.passBySerial.set(serial, pass);
    return pass;
  }

  private async endPass({ serial, end }: FilePart, pass: Pass, forgotten: Forgotten) {
    this.passBySerial.delete(serial);
    if (!end?.cacheKey) return;
    const bookmark = maskedBookmark(end.bookmark, forgotten);
    Object.assign(pass, { cacheKey: end.cacheKey, bookmark });
    (await this.earlierPasses)?.set(end.cacheKey, { id: pass.id, bookmark });
  }

  /** Counts earlier imports' passes as this one's too, under this one's defaults. */
  private async adopt(turn: Turn, passIds: number[]) {
    const wanted = passIds.filter((id) => !this.ownPasses.has(id));
    if (wanted.length === 0) return;
    const lineage = await withLineage(this.database.server, wanted);
    if (!lineage) throw removedMeanwhile();
    const adopted = lineage.filter(({ id }) => !this.ownPasses.has(id));
    for (const pass of adopted) putPass(turn.write, this.hold(turn, pass));
    if (this.heading.defaults)
      this.changes.changed += await runTask(turn.write, { name: "relabel", passIds: adopted.map(({ id }) => id) });
  }
}
