import { groupBy } from "@/lib/collections";
import type { SettingsStore } from "@/lib/query/settings-store";
import type { Copy } from "@/lib/usage/copy";
import { overlaid } from "@/lib/usage/copy";
import { keepingIds } from "@/lib/usage/derive/identity";
import { Forgotten } from "@/lib/usage/forgotten";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { ImportDefaults } from "@/lib/usage/record";
import { bodyOf, recordIn } from "@/lib/usage/record-body";
import type {
  Changes,
  FileRead,
  GroupReader,
  GroupStore,
  LedgerState,
  Occurrence,
  StoredCopy,
  WrittenConversation,
} from "./store";

/** A copy during a write. `defaults` are those of the imports that have it. */
export interface GroupCopy extends Copy, Omit<StoredCopy, "groupId"> {
  stored?: StoredCopy;
}

/** Copies that are derived together. A group is named after its first copy, and may outlive it. */
export interface Group {
  id: number;
  copies: GroupCopy[];
  /** The stored copies that are to go. */
  dropped: StoredCopy[];
  /** The conversations that the store holds for this group from earlier writes. */
  written: WrittenConversation[];
}

/** One write in the making: what it has read, and the changes that it will hand to the store. */
export class Write {
  readonly changes: Changes;
  readonly state: LedgerState;
  private readonly lastStoredId: number;
  private readonly readsById = new Map<number, FileRead[]>();

  constructor(
    readonly reader: GroupReader,
    readonly book: PriceBook,
    readonly forgotten: Forgotten,
  ) {
    this.state = reader.state;
    this.lastStoredId = reader.state.lastId;
    this.changes = {
      state: this.state,
      ...{ copies: [], conversations: [], links: [], forgotten: [] },
      ...{ imports: [], droppedImports: [], reads: [], droppedReads: [], scores: [], droppedScores: [] },
    };
  }

  nextId() {
    return ++this.state.lastId;
  }

  isBeingRemoved(importId: number) {
    return this.state.jobs.some((job) => job.kind === "remove" && job.importId === importId);
  }

  /** A file read, once for each import that shares it. Empty until `giveDefaults` has seen a copy from that read. */
  sharesOf(readId: number): FileRead[] {
    return this.readsById.get(readId) ?? [];
  }

  /**
   * Loads groups as they should be by now: without the imports that are being removed, and without forgotten values.
   * Every write goes through this, so a job only has to visit groups, and imports can go on beside it.
   */
  async loadGroups(ids: number[]): Promise<Group[]> {
    if (ids.length === 0) return [];
    const { copies, conversations } = await this.reader.loadGroups(ids);
    const written = groupBy(conversations, ({ groupId }) => groupId);
    const groups = [...groupBy(copies, ({ groupId }) => groupId)].map(
      ([id, own]): Group => ({
        id,
        copies: own.map((stored) => {
          const { body, occurrences, response } = stored;
          return { id: stored.id, body, occurrences, response, record: recordIn(body), defaults: [], stored };
        }),
        dropped: [],
        written: written.get(id) ?? [],
      }),
    );
    await this.giveDefaults(groups.flatMap((group) => group.copies));
    if (this.state.jobs.length > 0) for (const group of groups) this.applyJobs(group);
    return groups;
  }

  async giveDefaults(copies: GroupCopy[]) {
    const unknown = new Set<number>();
    for (const { occurrences } of copies) for (const [id] of occurrences) if (!this.readsById.has(id)) unknown.add(id);
    const ids = [...unknown].filter((id) => id <= this.lastStoredId);
    const stored = ids.length > 0 ? await this.reader.findReads({ ids }) : [];
    const unsent = this.changes.reads.filter(({ id }) => unknown.has(id));
    for (const [id, shares] of groupBy([...stored, ...unsent], (read) => read.id))
      this.readsById.set(id, [...new Map(shares.map((share) => [share.importId, share])).values()]);

    for (const copy of copies) {
      copy.defaults = [];
      for (const [readId, , , given] of copy.occurrences) {
        for (const { rank, defaults, importId } of this.sharesOf(readId)) {
          const values = this.forgotten.masked(overlaid(given, defaults));
          if (values && !this.isBeingRemoved(importId)) copy.defaults.push({ rank, values });
        }
      }
    }
  }

  private applyJobs(group: Group) {
    const { forgotten } = this;
    const isRemoved = ([readId]: Occurrence) =>
      this.sharesOf(readId).length > 0 && this.sharesOf(readId).every(({ importId }) => this.isBeingRemoved(importId));
    const isGone = ({ occurrences }: GroupCopy) => occurrences.length > 0 && occurrences.every(isRemoved);
    group.dropped = group.copies.filter(isGone).map(({ stored }) => stored as StoredCopy);
    const staying = group.copies.filter((copy) => !isGone(copy));
    group.copies = keepingIds(staying, (record) => forgotten.masked(record)).map((copy, index) => ({
      ...copy,
      body: copy.record === staying[index]?.record ? copy.body : bodyOf(copy.record),
      occurrences: copy.occurrences
        .filter((occurrence) => !isRemoved(occurrence))
        .map(([readId, line, entry, given]) => this.occurrence(readId, line, entry, given)),
    }));
  }

  /** Most occurrences have no entry and no defaults, and are stored without them. */
  occurrence(readId: number, line: number | null, entry?: string | null, given?: ImportDefaults): Occurrence {
    if (given) return [readId, line, entry ? this.forgotten.scrubbed(entry) : null, this.forgotten.masked(given)];
    return entry ? [readId, line, this.forgotten.scrubbed(entry)] : [readId, line];
  }
}

/** A store with the settings that bear on its writes. Every rule in this folder writes through one. */
export class Writer {
  private known = { count: 0, forgotten: new Forgotten("", []) };

  constructor(
    readonly store: GroupStore,
    readonly settings: SettingsStore,
  ) {}

  /** Gives `work` all that a write has, but stores nothing and waits for no writer. */
  read<Result>(work: (write: Write) => Promise<Result> | Result): Promise<Result> {
    return this.store.read(async (reader) => work(await this.begin(reader)));
  }

  async write<Result>(work: (write: Write) => Promise<Result> | Result): Promise<Result> {
    let result: Result | undefined;
    await this.store.write(async (reader) => {
      const before = JSON.stringify(reader.state);
      const write = await this.begin(reader);
      result = await work(write);
      const { state, ...rows } = write.changes;
      return JSON.stringify(state) !== before || Object.values(rows).some((list) => list.length > 0)
        ? write.changes
        : undefined;
    });
    return result as Result;
  }

  private async begin(reader: GroupReader) {
    const { salt, forgottenCount: count } = reader.state;
    if (this.known.count !== count)
      this.known = { count, forgotten: new Forgotten(salt, await reader.forgottenEntries()) };
    return new Write(reader, await this.settings.priceBook(), this.known.forgotten);
  }
}
