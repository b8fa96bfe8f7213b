import type { Connection } from "@/db/connection";
import { getOrCreate, isSameData } from "@/lib/collections";

const RECENT = 4;

export interface Interned<Value> {
  id: number;
  value: Value;
}

/** Gives slices or classes their ids during one write. It must not outlive it: a rollback or a removal frees rows. */
export class Interner<Value> {
  private readonly byBody = new Map<string, Interned<Value>>();
  private readonly byId = new Map<number, Interned<Value>>();
  private readonly recent: Interned<Value>[] = [];

  constructor(
    private readonly store: Connection,
    private readonly table: "slices" | "classes",
  ) {}

  intern(value: Value): Interned<Value> {
    // Neighbouring lines mostly have the same few values.
    for (const known of this.recent) if (isSameData(known.value, value)) return known;
    const body = JSON.stringify(value);
    const interned = getOrCreate(this.byBody, body, () => {
      const id =
        this.store.statement(`select id from ${this.table} where body = ?`).pluck().get(body) ??
        this.store.statement(`insert into ${this.table} (body) values (?)`).run(body).lastInsertRowid;
      return { id: id as number, value };
    });
    if (this.recent.unshift(interned) > RECENT) this.recent.pop();
    return interned;
  }

  get(id: number): Interned<Value> {
    return getOrCreate(this.byId, id, () => {
      const body = this.store.statement(`select body from ${this.table} where id = ?`).pluck().get(id);
      return { id, value: JSON.parse(body as string) };
    });
  }
}
