import { getOrCreate, groupBy, isSameData } from "@/lib/collections";
import type {
  Bookmark,
  Destination,
  EarlierRead,
  FilePart,
  ImportHeading,
  ImportSummary,
  ScoreCounts,
  ScoreDestination,
} from "@/lib/ingest/types";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { Score } from "@/lib/usage/score";
import type { ReadCopies } from "./append";
import { append, noteDefaults } from "./append";
import { maskedScore } from "./forgetting";
import { concluded, HEARTBEAT_MS, recordCounts, removedMeanwhile } from "./imports";
import type { Jobs } from "./jobs";
import { dropEmptyImports } from "./pruning";
import { deriveWaiting, EffectsByRead, noEffects } from "./settle";
import type { FileRead, ImportRow, StoredScore } from "./store";
import type { Write, Writer } from "./write";

/** One import of files or scores, which takes as many writes as it needs. */
export class ImportWriter implements Destination, ScoreDestination {
  readonly copiesPerWrite: number;
  private readonly readBySerial = new Map<number, FileRead>();
  /** For each file read of this import, the id of the first read of the same file. */
  private readonly firstIds = new Map<number, number>();
  private readonly heartbeat: NodeJS.Timeout;
  private readonly effects = noEffects();
  private readonly scores = { firstId: Number.MAX_SAFE_INTEGER, replaced: 0 };
  private earlierReads: Promise<Map<string, EarlierRead>> | undefined;
  private rank: number | undefined;

  constructor(
    private readonly writer: Writer,
    private readonly jobs: Jobs,
    readonly id: number,
    private readonly heading: ImportHeading,
  ) {
    this.copiesPerWrite = writer.store.copiesPerWrite;
    // A heartbeat that cannot be written only makes the import look interrupted until it ends.
    this.heartbeat = setInterval(() => this.update(() => ({})).catch(() => {}), HEARTBEAT_MS).unref();
  }

  async recall(cacheKey: string) {
    this.earlierReads ??= this.writer.store.read(async (reader) => {
      const reads = await reader.findReads({ only: "latest_of_each_file" });
      return new Map(
        reads.map(({ id, cacheKey: key, bookmark }) => [key as string, { id, bookmark: bookmark as Bookmark }]),
      );
    });
    return (await this.earlierReads).get(cacheKey);
  }

  /** Counts earlier imports' reads as this one's too, under this one's defaults. */
  async reuse(readIds: number[]) {
    const ids = readIds.filter((id) => !this.firstIds.has(id));
    if (ids.length === 0) return;
    const job = await this.inWrite(async (write) => {
      const { reader, state } = write;
      const firstIds = (await reader.findReads({ ids })).map(({ firstId }) => firstId);
      const related = (await reader.findReads({ firstIds })).filter(({ importId }) => !write.isBeingRemoved(importId));
      const shares = groupBy(related, ({ id }) => id);
      if (!ids.every((id) => shares.has(id))) throw removedMeanwhile();
      const lineage = new Set(ids);
      for (const id of lineage) {
        const baseId = shares.get(id)?.[0].baseId ?? 0;
        if (shares.has(baseId) && !this.firstIds.has(baseId)) lineage.add(baseId);
      }
      const adopted = [...lineage].map((id) => this.share(write, shares.get(id)?.[0] as FileRead));
      write.changes.reads = adopted;
      const { defaults, rank } = adopted[0] as FileRead;
      noteDefaults(write, defaults, rank);
      const isInForce = (read: FileRead) =>
        read.rank >= (state.latestDefaults?.sinceRank ?? rank) && isSameData(read.defaults, defaults);
      const relabelled = [...lineage].filter((id) => defaults && !shares.get(id)?.some(isInForce));
      return relabelled.length > 0 && this.jobs.note(write, { kind: "relabel", readIds: relabelled });
    });
    if (job) await this.counting((effects) => this.jobs.run(job, { effects }));
  }

  async write(parts: FilePart[]) {
    await this.reuse(parts.flatMap(({ baseId }) => baseId ?? []));
    const incoming: ReadCopies[] = [];
    const { effects } = await this.inWrite(async (write, row) => {
      for (const { serial, name, baseId, copies, end } of parts) {
        const read = getOrCreate(this.readBySerial, serial, () => {
          const id = write.nextId();
          return this.share(write, { id, name, baseId, firstId: this.firstIds.get(baseId ?? id) ?? id });
        });
        if (end) this.readBySerial.delete(serial);
        if (end?.cacheKey) Object.assign(read, { cacheKey: end.cacheKey, bookmark: end.bookmark });
        incoming.push({ read, copies });
      }
      const latest = parts.at(-1)?.copies.findLast(({ record }) => record.kind === "response");
      if (row.via === "live" && latest) write.changes.imports.push({ ...row, lastResponseId: latest.record.id });
      return append(write, incoming, this.id);
    });
    effects.addTo(this.effects);
    const earlier = await this.earlierReads;
    for (const { id, cacheKey, bookmark } of incoming.map(({ read }) => read))
      if (cacheKey && bookmark) earlier?.set(cacheKey, { id, bookmark });
  }

  async counts() {
    await this.deriveOwnGroups();
    const [held, runs] = await this.writer.store.read((reader) => reader.countInReads([...this.firstIds.keys()]));
    return recordCounts(this.effects, held, runs);
  }

  writeScores(given: Score[]) {
    return this.inWrite(async (write) => {
      const scores = given.map((score) => maskedScore(score, write.forgotten));
      const keyOfScore = ({ conversation, name }: Score) => JSON.stringify([conversation, name]);
      const stored = await write.reader.findScores({ conversations: scores.map(({ conversation }) => conversation) });
      const latest = new Map(stored.map((score) => [keyOfScore(score), score.value]));
      const kept = new Map<string, StoredScore>();
      for (const score of scores) {
        const key = keyOfScore(score);
        if ((latest.get(key) ?? score.value) !== score.value) this.scores.replaced++;
        latest.set(key, score.value);
        kept.set(key, { ...score, id: write.nextId(), importId: this.id });
        this.scores.firstId = Math.min(this.scores.firstId, write.state.lastId);
      }
      write.changes.scores = [...kept.values()];
    });
  }

  async scoreCounts(): Promise<ScoreCounts> {
    const [stored, unmatched] = await this.writer.store.read((reader) =>
      reader.countScores(this.id, this.scores.firstId),
    );
    return { scores_stored: stored, scores_replaced: this.scores.replaced, scores_unmatched: unmatched };
  }

  async conclude(summary: ImportSummary, status: "running" | "done") {
    if (status === "done") clearInterval(this.heartbeat);
    await this.update((row, forgotten) => concluded(row, summary, status, forgotten));
    if (status === "done" && summary.responses_pruned > 0) await this.writer.write(dropEmptyImports);
  }

  async interrupt(error: string) {
    clearInterval(this.heartbeat);
    if (this.heading.via !== "live")
      await this.update((_, forgotten) => ({ status: "interrupted", error: forgotten.scrubbed(error) }));
    await this.deriveOwnGroups();
  }

  private async deriveOwnGroups() {
    const waiting = await this.writer.store.read(async ({ state }) => Object.entries(state.waiting));
    for (const [groupId, { importId }] of waiting)
      if (importId === this.id) await this.counting((effects) => deriveWaiting(this.writer, Number(groupId), effects));
  }

  private async counting(work: (effects: EffectsByRead) => Promise<unknown>) {
    const effects = new EffectsByRead();
    await work(effects);
    effects.addTo(this.effects);
  }

  private inWrite<Result>(work: (write: Write, row: ImportRow) => Promise<Result> | Result) {
    return this.writer.write(async (write) => {
      const [row] = await write.reader.findImports({ ids: [this.id] });
      if (!row || write.isBeingRemoved(this.id)) throw removedMeanwhile();
      return work(write, row);
    });
  }

  private update(changesOf: (row: ImportRow, forgotten: Forgotten) => Partial<ImportRow>) {
    return this.inWrite(({ changes, forgotten }, row) => {
      changes.imports.push({ ...row, ...changesOf(row, forgotten), heartbeat_at: Date.now() });
    });
  }

  private share(write: Write, read: Omit<FileRead, "importId" | "rank">): FileRead {
    this.rank ??= write.nextId();
    this.firstIds.set(read.id, read.firstId);
    return { ...read, importId: this.id, rank: this.rank, defaults: write.forgotten.masked(this.heading.defaults) };
  }
}
