import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Bookmark, ImportStatus, ImportSummary, Via } from "@/lib/ingest/types";
import type { ImportDefaults } from "@/lib/usage/record";

// Drizzle cannot say WITHOUT ROWID: the migrations add it to `lines`, `totals`, `links` and `import_readings`.

const count = () => integer().notNull();
const tokenColumns = () => ({
  input: count(),
  cache_read: count(),
  write_5m: count(),
  write_1h: count(),
  output: count(),
  searches: count(),
});
/** An id that is never used twice, so that other processes may remember it. */
const lastingId = () => integer().primaryKey({ autoIncrement: true });

// What the logs said. Everything under "derived" follows from these.

export const imports = sqliteTable("imports", {
  id: lastingId(),
  name: text().notNull(),
  via: text().$type<Via>().notNull(),
  /** Live batches of one sender and UTC day share an import. */
  sender_day: text().unique(),
  status: text().$type<ImportStatus>().notNull(),
  started_at: integer().notNull(),
  heartbeat_at: integer().notNull(),
  pid: integer().notNull(),
  given: text({ mode: "json" }).$type<ImportDefaults>(),
  summary: text({ mode: "json" }).$type<ImportSummary>(),
  error: text(),
});

/** One pass over a file, or over what was appended to it since the `base` reading. Imports share readings. */
export const readings = sqliteTable(
  "readings",
  {
    id: lastingId(),
    name: text().notNull(),
    base_id: integer(),
    /** Set once the file has been read to its end. */
    cache_key: text(),
    bookmark: text({ mode: "json" }).$type<Bookmark>(),
  },
  (table) => [index("readings_by_key").on(table.cache_key)],
);

export const importReadings = sqliteTable(
  "import_readings",
  { import_id: integer().notNull(), reading_id: integer().notNull() },
  (table) => [
    primaryKey({ columns: [table.import_id, table.reading_id] }),
    index("imports_by_reading").on(table.reading_id),
  ],
);

export const sightings = sqliteTable(
  "sightings",
  {
    id: integer().primaryKey(),
    record_id: integer().notNull(),
    reading_id: integer().notNull(),
    entry: text(),
    line: integer(),
    /** A LogRecord as JSON. */
    body: text().notNull(),
  },
  (table) => [
    index("sightings_by_record").on(table.record_id),
    index("sightings_by_reading").on(table.reading_id, table.record_id),
  ],
);

// Derived. A time of 0 means undated.

export const records = sqliteTable(
  "records",
  {
    id: integer().primaryKey(),
    key: text().notNull().unique(),
    kind: text().notNull(),
    conversation_id: integer().notNull(),
    thread: text(),
    time: integer().notNull(),
    time_source: text(),
    continues_turn: integer().notNull(),
  },
  (table) => [index("records_by_conversation").on(table.conversation_id, table.time)],
);

/** Ties between records: the halves of a paused advisor call, and a run to the responses it showed. */
export const links = sqliteTable(
  "links",
  { ref: text().notNull(), side: text().notNull(), record_id: integer().notNull(), called_at: integer() },
  (table) => [
    primaryKey({ columns: [table.ref, table.side, table.record_id] }),
    index("links_by_record").on(table.record_id),
  ],
);

export const slices = sqliteTable("slices", { id: lastingId(), body: text().notNull().unique() });

export const classes = sqliteTable("classes", { id: lastingId(), body: text().notNull().unique() });

export const lines = sqliteTable(
  "lines",
  {
    record_id: integer().notNull(),
    position: integer().notNull(),
    time: integer().notNull(),
    slice_id: integer().notNull(),
    class_id: integer().notNull(),
    /** 1 on a response's first line, so that sums count each response once. */
    responses: count(),
    unfinished: count(),
    ...tokenColumns(),
    outcome: text(),
    evidence: text(),
    called_at: integer(),
    wait_ms: integer(),
  },
  (table) => [
    primaryKey({ columns: [table.record_id, table.position] }),
    index("calls_by_time").on(table.time).where(sql`outcome is not null`),
    index("calls_by_outcome").on(table.outcome, table.time).where(sql`outcome is not null`),
  ],
);

/** The sums of `lines` in blocks of `width` quarter hours, at each of a few widths, for each slice and over all. */
export const totals = sqliteTable(
  "totals",
  {
    /** 0 on the sums over all slices, whose `slice_id` is 0 too. */
    per_slice: integer().notNull(),
    width: integer().notNull(),
    block: integer().notNull(),
    slice_id: integer().notNull(),
    class_id: integer().notNull(),
    lines: count(),
    responses: count(),
    unfinished: count(),
    ...tokenColumns(),
  },
  (table) => [primaryKey({ columns: [table.per_slice, table.width, table.block, table.slice_id, table.class_id] })],
);

/** Orders the list of conversations. The ranks are whole nano-dollars and are never shown as money. */
export const conversations = sqliteTable(
  "conversations",
  {
    id: integer().primaryKey(),
    name: text().notNull().unique(),
    known: integer().notNull(),
    /** The store's revision when this conversation last changed. */
    revision: integer().notNull(),
    records: count(),
    runs: count(),
    lines: count(),
    advised_lines: count(),
    calls: count(),
    flags: count(),
    cost_rank: count(),
    advisor_rank: count(),
    share_rank: real().generatedAlwaysAs(sql`coalesce(1.0 * advisor_rank / nullif(cost_rank, 0), 0)`),
  },
  (table) => [
    index("conversations_by_cost").on(table.cost_rank),
    index("conversations_by_share").on(table.share_rank),
    index("conversations_by_calls").on(table.calls),
    index("conversations_by_flags").on(table.flags),
  ],
);
