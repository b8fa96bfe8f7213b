// Each migration is literal text, so that no change elsewhere can alter one that has been released. A slot is a
// quarter hour's number, and 0 means undated. Nothing is changed in place: a row is replaced by one with a higher
// version, which may say that it is deleted.

interface Table {
  name: string;
  columns: string;
  /** Of the MergeTree family, with its arguments apart. */
  engine: [name: string, ...args: string[]];
  /** The table's PARTITION BY, ORDER BY and SETTINGS. */
  layout: string;
  /** The sharding key. A table without one is small, and lies on one shard. */
  shardBy?: string;
}

const REPLACING: Table["engine"] = ["ReplacingMergeTree", "version", "deleted"];
const DURABLE =
  "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60";

/** What the logs said, and the tables that format 2 left as they were. */
const FORMAT_1: Table[] = [
  {
    name: "state",
    columns: "body String, version UInt64, deleted UInt8",
    engine: REPLACING,
    layout: `order by tuple() settings ${DURABLE}`,
  },
  {
    name: "imports",
    columns: "id UInt64, sender_day String, body String, version UInt64, deleted UInt8",
    engine: REPLACING,
    layout: `order by id settings ${DURABLE}, index_granularity = 256, min_compress_block_size = 8192`,
  },
  {
    name: "passes",
    columns: `id UInt64, import_id UInt64, first_id UInt64, cache_key String, body String codec(ZSTD),
      index by_import import_id type minmax, index by_first first_id type minmax, version UInt64, deleted UInt8`,
    engine: REPLACING,
    layout: `order by (id, import_id) settings ${DURABLE}, index_granularity = 256, min_compress_block_size = 8192`,
  },
  {
    name: "copies",
    columns: `group_id UInt64, id UInt64, response UInt64, is_run UInt8, pass_ids Array(UInt64), holdings String codec(ZSTD),
      body String codec(ZSTD), index by_pass arrayMax(pass_ids) type minmax, version UInt64, deleted UInt8`,
    engine: REPLACING,
    layout: `partition by intDiv(group_id, 16777216) order by (group_id, id) settings ${DURABLE}, index_granularity = 1024`,
    shardBy: "intHash64(group_id)",
  },
  {
    name: "scores",
    columns: `key UInt64, conversation String, name String, import_id UInt64, id UInt64, task String, value Float64,
      version UInt64, deleted UInt8`,
    engine: REPLACING,
    layout: `order by (key, conversation, name, import_id) settings ${DURABLE}, index_granularity = 256, min_compress_block_size = 8192`,
    shardBy: "key",
  },
  {
    name: "forgotten",
    columns: "dimension String, marker String, version UInt64, deleted UInt8",
    engine: REPLACING,
    layout: `order by (dimension, marker) settings ${DURABLE}`,
  },
  {
    name: "links",
    columns: "key UInt64 codec(NONE), wanted UInt8, group_id UInt64",
    engine: ["ReplacingMergeTree"],
    layout: `order by (key, wanted, group_id) settings ${DURABLE}, index_granularity = 512, min_compress_block_size = 4096`,
    shardBy: "key",
  },
  {
    name: "kinds",
    columns: "id UInt64, body String, version UInt64, deleted UInt8",
    engine: REPLACING,
    layout: `order by id settings ${DURABLE}`,
  },
  // The rollup, in buckets of a few widths. It alone adds up what it is sent, so it must get each write once.
  {
    name: "totals",
    columns: `bucket UInt64, labels LowCardinality(String), kind_id UInt64, rows Int64, input Int64, cache_read Int64,
      write_5m Int64, write_1h Int64, output Int64, searches Int64, nanodollars Int64, missed_input Int64, missed_5m Int64, missed_1h Int64`,
    engine: ["SummingMergeTree"],
    layout: `order by (bucket, labels, kind_id) settings ${DURABLE}, index_granularity = 1024, non_replicated_deduplication_window = 1000`,
  },
];

/** `names` holds the labels that users choose, and `traits` every other dimension of a row. */
const FORMAT_2: Table[] = [
  // A conversation's rows that share a quarter hour, a kind and labels, in time order.
  {
    name: "usage_rows",
    columns: `slot UInt32, conversation_id UInt64, place UInt32, group_id UInt64, conversation String codec(ZSTD), kind_id UInt64,
      names Map(LowCardinality(String), String), traits Map(LowCardinality(String), LowCardinality(String)),
      rows Int64, input Int64, cache_read Int64, write_5m Int64, write_1h Int64, output Int64, searches Int64, nanodollars Int64,
      missed_input Int64, missed_5m Int64, missed_1h Int64, version UInt64, deleted UInt8`,
    engine: REPLACING,
    layout: `partition by intDiv(slot, 35040) order by (slot, conversation_id, place, group_id) settings ${DURABLE}`,
    shardBy: "intHash64(group_id)",
  },
  // Each conversation whole, for replays. `sums` are its tokens by quarter hour and kind, by which a list is sorted.
  {
    name: "timelines",
    columns: `group_id UInt64, id UInt64, name String, known UInt8, advised UInt8, calls UInt32, flags UInt32, label_values Array(String),
      first_slot UInt32, last_slot UInt32,
      sums Nested(slot UInt32, kind_id UInt64, rows Int64, input Int64, cache_read Int64, write_5m Int64, write_1h Int64,
        output Int64, searches Int64, nanodollars Int64),
      body String codec(ZSTD), index by_name name type bloom_filter(0.001), index by_label label_values type bloom_filter,
      index by_first first_slot type minmax, index by_last last_slot type minmax, version UInt64, deleted UInt8`,
    engine: REPLACING,
    layout: `partition by intDiv(group_id, 16777216) order by (group_id, id) settings ${DURABLE}, index_granularity = 1024`,
    shardBy: "intHash64(group_id)",
  },
  // The first three columns are negated, since the list runs from the newest and ClickHouse reads forward.
  {
    name: "advisor_calls",
    columns: `minus_time Int64, minus_conversation Int64, minus_position Int64, group_id UInt64, slot UInt32,
      outcome LowCardinality(String), names Map(LowCardinality(String), String), traits Map(LowCardinality(String), LowCardinality(String)),
      conversation String, body String codec(ZSTD), version UInt64, deleted UInt8`,
    engine: REPLACING,
    layout: `order by (minus_time, minus_conversation, minus_position, group_id) settings ${DURABLE}, index_granularity = 1024`,
    shardBy: "intHash64(group_id)",
  },
];

export type TableName =
  | "state"
  | "imports"
  | "passes"
  | "copies"
  | "scores"
  | "forgotten"
  | "links"
  | "kinds"
  | "totals"
  | "usage_rows"
  | "timelines"
  | "advisor_calls";

export const onCluster = (cluster: string | undefined) => (cluster ? `on cluster '${cluster}'` : "");

/** The table that holds the rows. On a cluster, the one under the plain name only passes them on to the shards. */
export const holderOf = (table: string, cluster: string | undefined) => (cluster ? `${table}_local` : table);

/** Every name is in full, since the servers of a cluster do not run a statement in the database that it was sent to. */
function creating(
  database: string,
  { name, columns, engine: [family, ...args], layout, shardBy }: Table,
  cluster: string | undefined,
): string[] {
  const engine = cluster
    ? `Replicated${family}(${[`'/clickhouse/tables/{shard}/${database}/${name}'`, "'{replica}'", ...args]})`
    : `${family}(${args})`;
  const holder = holderOf(name, cluster);
  return [
    `create table if not exists ${database}.${holder} ${onCluster(cluster)} (${columns}) engine = ${engine} ${layout}`,
    ...(cluster
      ? [
          `create table if not exists ${database}.${name} ${onCluster(cluster)} as ${database}.${holder}
            engine = Distributed('${cluster}', '${database}', '${holder}', ${shardBy ?? "toUInt8(0)"})`,
        ]
      : []),
  ];
}

const dropping = (database: string, name: string, cluster: string | undefined) =>
  [...new Set([name, holderOf(name, cluster)])].map(
    (table) => `drop table if exists ${database}.${table} ${onCluster(cluster)} sync`,
  );

/** A database's format is the number of these that it has had. Each statement must be safe to run twice. */
export const MIGRATIONS: ((database: string, cluster: string | undefined) => string[])[] = [
  (database, cluster) => FORMAT_1.flatMap((table) => creating(database, table, cluster)),
  // Format 1 also had these two derived tables. The ledger fills the new ones by deriving everything again.
  (database, cluster) => [
    ...FORMAT_2.flatMap((table) => creating(database, table, cluster)),
    ...["conversations", "calls"].flatMap((name) => dropping(database, name, cluster)),
  ],
];
