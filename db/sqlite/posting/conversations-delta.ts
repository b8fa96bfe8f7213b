import type { Connection } from "@/db/connection";
import { bumpRevision } from "@/db/settings/values";
import { getOrCreate } from "@/lib/collections";

const COUNTS = ["records", "runs", "lines", "advised_lines", "calls", "flags", "cost_rank", "advisor_rank"] as const;
type Counts = Record<(typeof COUNTS)[number], number>;

const INSERT = `insert into conversations (id, name, known, revision, ${COUNTS}) values (?, ?, ?, ?, ${COUNTS.map(() => "?")})`;
const UPDATE = `update conversations set revision = ?, ${COUNTS.map((column) => `${column} = ${column} + ?`)} where id = ?`;

/** Gathers a write's changes to `conversations`. A new one is written once, with its counts. */
export class ConversationsDelta {
  private readonly ids = new Map<string, number>();
  private readonly created = new Map<number, { name: string; known: boolean }>();
  private readonly counts = new Map<number, Counts>();
  private lastId: number | undefined;

  constructor(private readonly store: Connection) {}

  idOf(name: string, known: boolean): number {
    return getOrCreate(this.ids, name, () => {
      const id = this.store.statement("select id from conversations where name = ?").pluck().get(name);
      if (id !== undefined) return id as number;
      this.lastId ??= this.store.statement("select coalesce(max(id), 0) from conversations").pluck().get() as number;
      this.created.set(++this.lastId, { name, known });
      return this.lastId;
    });
  }

  of(id: number): Counts {
    return getOrCreate(this.counts, id, () => ({
      records: 0,
      runs: 0,
      lines: 0,
      advised_lines: 0,
      calls: 0,
      flags: 0,
      cost_rank: 0,
      advisor_rank: 0,
    }));
  }

  /** Returns the conversations that changed. */
  apply(): number[] {
    if (this.counts.size === 0) return [];
    const revision = bumpRevision(this.store);
    for (const [id, counts] of this.counts) {
      const values = COUNTS.map((column) => counts[column]);
      const created = this.created.get(id);
      if (created) this.store.statement(INSERT).run(id, created.name, Number(created.known), revision, values);
      else this.store.statement(UPDATE).run(revision, values, id);
      if (counts.records <= 0) this.store.statement("delete from conversations where id = ? and records = 0").run(id);
    }
    const changed = [...this.counts.keys()];
    for (const map of [this.ids, this.created, this.counts]) map.clear();
    return changed;
  }
}
