import type { ListedCall, Paged } from "@/lib/query/usage-store";
import { RECORD_KINDS } from "@/lib/usage/record";
import type { Evidence, Labels, RowKind, UsageRow } from "@/lib/usage/row";
import type { StoredRecord, TimeSource } from "@/lib/usage/stored";
import type { MissedTokens, Tokens } from "@/lib/usage/tokens";

// How a conversation is stored: as lists without keys, which are small and quick to parse.

/** The fields that few rows have, kept in an optional object so that the usual row stays short. */
interface Rare {
  searches?: number;
  nanodollars?: number;
  missed?: MissedTokens;
  evidence?: Evidence;
  calledAt?: number;
  waitMs?: number;
}

export type PackedRow = [
  setupId: number,
  namesId: number,
  kindId: number,
  input: number,
  cacheRead: number,
  write5m: number,
  write1h: number,
  output: number,
  rare?: Rare,
];

export type PackedRecord = [
  id: string,
  kind: number,
  thread: string | 0,
  time: number,
  timeSource: number,
  continuesTurn: 0 | 1,
  rows: PackedRow[],
  tools?: string[] | 0,
  durationMs?: number,
];

const TIME_SOURCES: (TimeSource | null)[] = [null, "logged", "given", "inferred"];

export function packRow(
  { tokens, missed, evidence, calledAt, waitMs }: UsageRow,
  setupId: number,
  namesId: number,
  kindId: number,
): PackedRow {
  const packed: PackedRow = [
    setupId,
    namesId,
    kindId,
    tokens.input,
    tokens.cache_read,
    tokens.write_5m,
    tokens.write_1h,
    tokens.output,
  ];
  const { searches, nanodollars } = tokens;
  if (searches || nanodollars || missed || evidence || calledAt || waitMs) {
    packed.push({
      searches: searches || undefined,
      nanodollars,
      missed,
      evidence: evidence ?? undefined,
      calledAt: calledAt ?? undefined,
      waitMs: waitMs ?? undefined,
    });
  }
  return packed;
}

export function packRecord(record: StoredRecord, rows: PackedRow[]): PackedRecord {
  const { id, kind, thread, time, timeSource, continuesTurn, tools, durationMs } = record;
  const packed: PackedRecord = [
    id,
    RECORD_KINDS.indexOf(kind),
    thread ?? 0,
    time ?? 0,
    TIME_SOURCES.indexOf(timeSource),
    continuesTurn ? 1 : 0,
    rows,
  ];
  if (durationMs !== undefined) packed.push(tools ?? 0, durationMs);
  else if (tools) packed.push(tools);
  return packed;
}

interface Catalog {
  labels(setupId: number, namesId: number): Labels;
  kind(id: number): RowKind;
}

export function unpackRecord(packed: PackedRecord, catalog: Catalog): StoredRecord {
  const time = packed[3] || null;
  return {
    id: packed[0],
    kind: RECORD_KINDS[packed[1]] as StoredRecord["kind"],
    thread: packed[2] || null,
    time,
    timeSource: TIME_SOURCES[packed[4]] ?? null,
    continuesTurn: packed[5] === 1,
    tools: packed[7] || undefined,
    durationMs: packed[8],
    rows: packed[6].map((row) => {
      const rare = row[8];
      const tokens: Tokens = {
        input: row[3],
        cache_read: row[4],
        write_5m: row[5],
        write_1h: row[6],
        output: row[7],
        searches: rare?.searches ?? 0,
      };
      if (rare?.nanodollars) tokens.nanodollars = rare.nanodollars;
      return {
        labels: catalog.labels(row[0], row[1]),
        kind: catalog.kind(row[2]),
        tokens,
        time,
        evidence: rare?.evidence ?? null,
        calledAt: rare?.calledAt ?? null,
        waitMs: rare?.waitMs ?? null,
        missed: rare?.missed,
      };
    }),
  };
}

/** The list of calls keeps each as its record with that one row. */
export const listedCall = (
  { id, timeSource, rows }: StoredRecord,
  conversation: string,
  cursor: number[],
): Paged<ListedCall> => ({
  ...(rows[0] as UsageRow),
  responseId: id,
  conversation,
  timeSource,
  cursor,
});

/** The columns that a store sums. They begin with WEIGHTED_FIELDS. */
export const MEASURES = [
  "input",
  "cache_read",
  "write_5m",
  "write_1h",
  "output",
  "searches",
  "nanodollars",
  "missed_input",
  "missed_5m",
  "missed_1h",
] as const;

/** A sum also counts its rows. */
export const SUMMED = ["rows", ...MEASURES] as const;

export function measuresOf(row: PackedRow): number[] {
  const rare = row[8];
  const missed = rare?.missed;
  // biome-ignore format: in the order of MEASURES.
  return [row[3], row[4], row[5], row[6], row[7], rare?.searches ?? 0, rare?.nanodollars ?? 0, missed?.input ?? 0, missed?.write_5m ?? 0, missed?.write_1h ?? 0];
}

/** What the list of conversations is filtered and sorted by. */
export function callCountsOf(records: StoredRecord[]): [advised: number, calls: number, flags: number] {
  let [advised, calls, flags] = [0, 0, 0];
  for (const { rows } of records) {
    for (const { kind, labels } of rows) {
      if (kind.outcome || labels.offered) advised = 1;
      if (kind.outcome) calls++;
      if (kind.outcome === "truncated" || kind.outcome === "failed") flags++;
    }
  }
  return [advised, calls, flags];
}
