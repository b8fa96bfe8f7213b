import type { Connection } from "@/db/connection";
import type { Evidence } from "@/lib/usage/derive/advisor-calls";
import type { StoredRow } from "@/lib/usage/stored";
import { TOKEN_FIELDS, type Tokens } from "@/lib/usage/tokens";

export const LINE_COLUMNS = `slice_id, class_id, lines.time, evidence, called_at, wait_ms, ${TOKEN_FIELDS}`;
export const LINE_COLUMN_COUNT = 12;

/** Reads the six token columns of a raw row. Raw rows are several times quicker to fetch than objects. */
export function tokensAt(row: unknown[], first: number): Tokens {
  const [input, cache_read, write_5m, write_1h, output, searches] = row.slice(first) as [
    number,
    number,
    number,
    number,
    number,
    number,
  ];
  return { input, cache_read, write_5m, write_1h, output, searches };
}

/** From a raw row that starts with LINE_COLUMNS. */
export function storedLine(store: Connection, row: unknown[]): StoredRow {
  return {
    labels: store.slices.get(row[0] as number),
    kind: store.classes.get(row[1] as number),
    time: (row[2] as number) || null,
    evidence: row[3] as Evidence | null,
    calledAt: row[4] as number | null,
    waitMs: row[5] as number | null,
    tokens: tokensAt(row, 6),
  };
}
