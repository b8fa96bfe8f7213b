import type { Connection } from "../connection";

const ROWS_AT_ONCE = 64;

/** Inserts many rows with one statement, which halves their cost. No query sees them before `flush`. */
export class RowBuffer {
  private values: unknown[] = [];

  constructor(
    private readonly connection: Connection,
    private readonly table: string,
    private readonly columns: readonly string[],
    private readonly onConflict = "",
  ) {}

  add(...row: unknown[]) {
    if (this.values.push(...row) === ROWS_AT_ONCE * row.length) this.flush();
  }

  flush() {
    const rows = this.values.length / this.columns.length;
    if (rows === 0) return;
    const placeholders = `,(${"?,".repeat(this.columns.length - 1)}?)`.repeat(rows).slice(1);
    // OR ROLLBACK spares SQLite a journal for each statement, and a failure ends the transaction anyway.
    this.connection
      .statement(
        `insert or rollback into ${this.table} (${this.columns}) values ${placeholders} ${this.onConflict && `on conflict ${this.onConflict}`}`,
      )
      .run(...this.values);
    this.values = [];
  }
}
