import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Bookmark, ImportStatus, ImportSummary, Via } from "@/lib/ingest/types";
import type { ImportDefaults } from "@/lib/usage/record";

// Drizzle cannot say WITHOUT ROWID. The migrations add it to every table here whose key is not one integer.

const count = () => integer().notNull();
const measureColumns = () => ({
  input: count(),
  cache_read: count(),
  write_5m: count(),
  write_1h: count(),
  output: count(),
  searches: count(),
  nanodollars: count(),
  missed_input: count(),
  missed_5m: count(),
  missed_1h: count(),
});
/** An id that is never used twice, so that other processes may remember it. */
const lastingId = () => integer().primaryKey({ autoIncrement: true });

// What the logs said. Everything after these tables follows from them.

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
  lastResponseId: text("last_response_id"),
});

/** A `FileRead`, apart from what each import that shares it adds. */
export const passes = sqliteTable(
  "passes",
  {
    id: lastingId(),
    name: text().notNull(),
    base_id: integer(),
    /** The read that began the file. */
    first_id: integer().notNull().default(0),
    /** A digest of the file's path and the reader's version. Set once the file has been read to its end. */
    cache_key: text(),
    bookmark: text({ mode: "json" }).$type<Bookmark>(),
  },
  (table) => [
    index("passes_by_key").on(table.cache_key).where(sql`cache_key is not null`),
    index("passes_by_first").on(table.first_id),
  ],
);

export const importPasses = sqliteTable(
  "import_passes",
  {
    import_id: integer().notNull(),
    pass_id: integer().notNull(),
    /** Orders imports by when they began, and the batches of a live one among them. */
    rank: integer().notNull(),
    defaults: text(),
  },
  (table) => [primaryKey({ columns: [table.import_id, table.pass_id] }), index("imports_by_pass").on(table.pass_id)],
);

/** Each different thing that a log said of a record, once. */
export const copies = sqliteTable(
  "copies",
  {
    id: integer().primaryKey(),
    /** Copies that are derived together. */
    group_id: integer(),
    /** The id of the first copy of the same response. Null where this is not a copy of a response. */
    response: integer(),
    /** The record, as `bodyOf` writes it. */
    body: text().notNull(),
  },
  (table) => [
    index("copies_by_group").on(table.group_id),
    index("copies_not_first").on(table.id, table.response).where(sql`response is not id`),
  ],
);

/** Which copies a file read had, for a block of copies with neighbouring ids. That keeps a repeated import small. */
export const holdings = sqliteTable(
  "holdings",
  {
    id: integer().primaryKey(),
    pass_id: integer().notNull(),
    block: integer().notNull(),
    /** The file inside an archive. */
    entry: text(),
    /** The import defaults that the records' sender attached, as JSON. */
    defaults: text(),
    /** JSON: the line of each copy, under its place in the block. */
    lines: text().notNull(),
  },
  (table) => [index("holdings_by_block").on(table.block), index("holdings_by_pass").on(table.pass_id)],
);

/** What each import said of how a conversation went. The highest id under a conversation and a name counts. */
export const scores = sqliteTable(
  "scores",
  {
    id: integer().primaryKey(),
    import_id: integer().notNull(),
    /** The conversation's name and not its id, since its logs may be imported after the score. */
    conversation: text().notNull(),
    name: text().notNull(),
    /** A digest, or empty. */
    task: text().notNull(),
    value: real().notNull(),
  },
  (table) => [
    uniqueIndex("scores_by_conversation").on(table.conversation, table.name, table.import_id),
    index("scores_by_task").on(table.name, table.task),
    index("scores_by_import").on(table.import_id),
  ],
);

/** The salted hash of each value that imports must drop. */
export const forgotten = sqliteTable(
  "forgotten",
  { dimension: text().notNull(), marker: text().notNull() },
  (table) => [primaryKey({ columns: [table.dimension, table.marker] })],
);

// Derived. A time of 0 means undated.

/** For each key of `linkKeysOf`, the group that has it. */
export const links = sqliteTable("links", { key: integer().primaryKey(), group_id: integer().notNull() });

/**
 * Keys that a group refers to, such as a tool call in a request's history, and that no group had when it was stored.
 */
export const wantedLinks = sqliteTable(
  "wanted_links",
  { key: integer().notNull(), group_id: integer().notNull() },
  (table) => [primaryKey({ columns: [table.key, table.group_id] })],
);

export const kinds = sqliteTable("kinds", { id: lastingId(), body: text().notNull().unique() });

export const setups = sqliteTable("setups", { id: lastingId(), body: text().notNull().unique() });

export const names = sqliteTable(
  "names",
  { id: lastingId(), body: text().notNull().unique(), in_totals: integer().notNull().default(0) },
  (table) => [index("names_in_totals").on(table.id).where(sql`in_totals = 1`)],
);

/**
 * The dimension values of each row of `kinds`, `setups` and `names`. `owner_id` is that row's id, and the dimension
 * says which of the three tables it is in.
 */
export const dimensionValues = sqliteTable(
  "dimension_values",
  { dimension: text().notNull(), owner_id: integer().notNull(), value: text().notNull() },
  (table) => [
    primaryKey({ columns: [table.dimension, table.owner_id] }),
    index("owners_by_value").on(table.dimension, table.value),
  ],
);

/** Orders the list of conversations. The ranks are whole nano-dollars and are never shown as money. */
export const conversations = sqliteTable(
  "conversations",
  {
    id: integer().primaryKey(),
    name: text().notNull().unique(),
    group_id: integer().notNull(),
    first_time: integer().notNull().default(0),
    last_time: integer().notNull().default(0),
    known: integer().notNull(),
    /** 1 if the conversation offered or consulted the advisor. */
    advised: integer().notNull(),
    calls: count(),
    flags: count(),
    cost_rank: count(),
    advisor_rank: count(),
    share_rank: real().generatedAlwaysAs(sql`coalesce(1.0 * advisor_rank / nullif(cost_rank, 0), 0)`),
  },
  (table) => [
    index("conversations_by_group").on(table.group_id),
    index("conversations_by_time").on(table.last_time, table.first_time),
    index("conversations_by_cost").on(table.cost_rank),
    index("conversations_by_share").on(table.share_rank),
    index("conversations_by_calls").on(table.calls),
    index("conversations_by_flags").on(table.flags),
  ],
);

/** All of a conversation's records and rows as one JSON value, which a replay reads far quicker than rows. */
export const timelines = sqliteTable("timelines", { conversation_id: integer().primaryKey(), body: text().notNull() });

/** Kept in the order of their names, so that one customer's rows lie together, however many customers there are. */
export const usageRows = sqliteTable(
  "usage_rows",
  {
    names_id: count(),
    kind_id: count(),
    time: count(),
    conversation_id: count(),
    position: count(),
    setup_id: count(),
    ...measureColumns(),
  },
  (table) => [
    primaryKey({ columns: [table.names_id, table.kind_id, table.time, table.conversation_id, table.position] }),
    index("rows_by_conversation").on(table.conversation_id),
  ],
);

/** The rows that are advisor calls, for their list. */
export const calls = sqliteTable(
  "calls",
  {
    conversation_id: count(),
    position: count(),
    time: count(),
    outcome: text().notNull(),
    names_id: count(),
    kind_id: count(),
    setup_id: count(),
    /** The call's record, packed as in `timelines`, with this row alone. */
    body: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.conversation_id, table.position] }),
    index("calls_by_time").on(table.time),
    index("calls_by_outcome").on(table.outcome, table.time),
  ],
);

/** The sums of `usage_rows` in buckets of `width` quarter hours, at each of a few widths, by labels and over all. */
export const totals = sqliteTable(
  "totals",
  {
    /** 0 on the sums over all labels, whose `setup_id` and `names_id` are 0 too. */
    by_labels: count(),
    width: count(),
    bucket: count(),
    setup_id: count(),
    /** The row's names without those that have many values. */
    names_id: count(),
    kind_id: count(),
    rows: count(),
    ...measureColumns(),
  },
  (table) => [
    primaryKey({
      columns: [table.by_labels, table.width, table.bucket, table.setup_id, table.names_id, table.kind_id],
    }),
  ],
);
