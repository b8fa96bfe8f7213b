import { randomUUID } from "node:crypto";
import { getOrCreate } from "@/lib/collections";
import type { Database } from "./database";
import { Lines } from "./lines";
import type { TableName } from "./schema";
import type { State } from "./state";

/** The bucket of `totals` whose `rows` counts the writes to that table. */
export const COUNTING_BUCKET = 0;

/** The rows of a write under way, and the state that it will leave. Only the holder of the lock has one. */
export class Write {
  private lines = new Map<TableName, Lines>();

  constructor(
    readonly database: Database,
    readonly state: State,
  ) {}

  /** Takes one id or several, and gives the last of them. */
  nextId(count = 1) {
    this.state.lastId += count;
    return this.state.lastId;
  }

  /** Takes the place of any earlier row with the same key. `body` is JSON already, and is spared being quoted. */
  put(table: TableName, row: object, body?: string) {
    this.putColumns(table, JSON.stringify(row).slice(1, -1) + (body ? `,"body":${body}` : ""));
  }

  /** As `put`, with the members of the row's JSON written out. */
  putColumns(table: TableName, columns: string) {
    this.add(table, `{${columns},"version":${this.state.version + 1}}`);
  }

  remove(table: TableName, key: object) {
    this.put(table, { ...key, deleted: 1 });
  }

  add(table: TableName, json: string) {
    getOrCreate(this.lines, table, () => new Lines()).add(json);
  }

  /** All or nothing, and on disk when it resolves. The write can then take more rows. */
  async commit() {
    const { state } = this;
    if (this.lines.has("totals")) {
      state.writesToTotals++;
      this.add("totals", JSON.stringify({ bucket: COUNTING_BUCKET, rows: 1 }));
    }
    const version = ++state.version;
    if (this.lines.has("conversations") || this.lines.has("scores")) state.revision = version;
    this.add("state", JSON.stringify({ body: JSON.stringify(state), version }));
    const inserts = new Map([...this.lines].map(([table, lines]) => [table, lines.bytes]));
    this.lines = new Map();
    await this.database.send({ version, token: randomUUID(), inserts });
  }
}
