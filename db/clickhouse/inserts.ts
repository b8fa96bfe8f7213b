import { randomUUID } from "node:crypto";
import { getOrCreate } from "@/lib/collections";
import type { Entry } from "./journal";
import type { TableName } from "./schema";
import type { State } from "./state";

/** The bucket of `totals` whose `rows` counts the writes to that table. */
export const COUNTING_BUCKET = 0;

/** The rows of a write under way, and the state that it will leave. Only the holder of the lock has one. */
export class Inserts {
  private readonly lines = new Map<TableName, string[]>();

  constructor(readonly state: State) {}

  /** Takes the place of any earlier row with the same key. */
  put(table: TableName, row: Record<string, unknown>) {
    row.version = this.state.version + 1;
    this.add(table, row);
  }

  remove(table: TableName, key: Record<string, unknown>) {
    this.put(table, { ...key, deleted: 1 });
  }

  add(table: TableName, row: object) {
    getOrCreate(this.lines, table, () => []).push(JSON.stringify(row));
  }

  /** The whole write, with its state. */
  finish(): Entry {
    const { state, lines } = this;
    if (lines.has("totals")) {
      state.writesToTotals++;
      this.add("totals", { bucket: COUNTING_BUCKET, rows: 1 });
    }
    const [version, token] = [++state.version, randomUUID()];
    state.token = token;
    if (lines.has("timelines") || lines.has("scores")) state.revision = version;
    this.add("state", { body: JSON.stringify(state), version });
    return { version, token, inserts: new Map([...lines].map(([table, own]) => [table, Buffer.from(own.join("\n"))])) };
  }
}
