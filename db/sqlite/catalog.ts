import type { Connection } from "@/db/connection";
import type { Labels, RowKind } from "@/lib/usage/row";

/** The values of `slices` or `classes` by id. An id always means the same value, so each is parsed once. */
export class Catalog<Value extends Labels | RowKind> {
  private readonly values = new Map<number, Value>();
  private lastId = 0;

  constructor(
    private readonly store: Connection,
    private readonly table: "slices" | "classes",
  ) {}

  /** Call only where no write is under way: the id of a row that is rolled back does get used again. */
  refresh() {
    const added = this.store.statement(`select id, body from ${this.table} where id > ? order by id`).all(this.lastId);
    for (const { id, body } of added as { id: number; body: string }[]) {
      this.values.set(id, JSON.parse(body));
      this.lastId = id;
    }
  }

  get(id: number): Value {
    return this.values.get(id) as Value;
  }

  /** A JSON list for `json_each`, or null where every id will do. */
  idsWhere(matches: ((value: Value) => boolean) | undefined): string | null {
    return matches ? JSON.stringify([...this.values].filter(([, value]) => matches(value)).map(([id]) => id)) : null;
  }
}
