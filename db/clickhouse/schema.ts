import { SUMMED } from "@/db/common/timeline";

interface Table {
  columns: string;
  /** Of the MergeTree family, with its arguments apart. */
  engine: [name: string, ...args: string[]];
  orderBy: string;
  /** Large tables are kept in pieces, so that a merge rewrites only those that changed. */
  partitionBy?: string;
  /** Without one, the table is small and lies on one shard. */
  shardBy?: string;
  settings?: string;
}

/** Nothing is changed in place. A row is replaced by one with a higher version, which may say that it is deleted. */
const replaced = (columns: string): Pick<Table, "columns" | "engine"> => ({
  columns: `${columns}, version UInt64, deleted UInt8`,
  engine: ["ReplacingMergeTree", "version", "deleted"],
});

/** What is derived together lies together. */
const BY_GROUP = { partitionBy: "intDiv(group_id, 16777216)", shardBy: "intHash64(group_id)" };
/** For tables in which single keys are sought. */
const SMALL_GRANULES = "index_granularity = 256, min_compress_block_size = 8192";

const FORMAT_1 = {
  /** One row: a `State` as JSON. */
  state: { ...replaced("body String"), orderBy: "tuple()" },

  // What the logs said.

  /** `body` is an `ImportRow` as JSON. */
  imports: { ...replaced("id UInt64, sender_day String, body String"), orderBy: "id", settings: SMALL_GRANULES },
  /** One row for each import that holds a pass. `body` is a `Pass` as JSON. */
  passes: {
    ...replaced(`id UInt64, import_id UInt64, first_id UInt64, cache_key String, body String codec(ZSTD),
      index by_import import_id type minmax, index by_first first_id type minmax`),
    orderBy: "(id, import_id)",
    settings: SMALL_GRANULES,
  },
  copies: {
    ...replaced(`group_id UInt64, id UInt64, response UInt64, is_run UInt8, pass_ids Array(UInt64),
      holdings String codec(ZSTD), body String codec(ZSTD), index by_pass arrayMax(pass_ids) type minmax`),
    orderBy: "(group_id, id)",
    ...BY_GROUP,
    settings: "index_granularity = 1024",
  },
  /** The highest id under a conversation and a name counts. `key` is the conversation's digest. */
  scores: {
    ...replaced(
      "key UInt64, conversation String, name String, import_id UInt64, id UInt64, task String, value Float64",
    ),
    orderBy: "(key, conversation, name, import_id)",
    shardBy: "key",
    settings: SMALL_GRANULES,
  },
  forgotten: { ...replaced("dimension String, marker String"), orderBy: "(dimension, marker)" },

  // Derived. A slot is a quarter hour's number, and 0 means undated.

  /** Each key of `linkKeysOf`. A link that no longer holds only makes a group larger than it must be. */
  links: {
    columns: "key UInt64 codec(NONE), wanted UInt8, group_id UInt64",
    engine: ["ReplacingMergeTree"],
    orderBy: "(key, wanted, group_id)",
    shardBy: "key",
    settings: "index_granularity = 512, min_compress_block_size = 4096",
  },
  kinds: { ...replaced("id UInt64, body String"), orderBy: "id" },
  /** `sums` holds its rows by quarter hour, kind and labels. `labels` is a JSON object of dimensions and values. */
  conversations: {
    ...replaced(`group_id UInt64, id UInt64, name String, known UInt8, advised UInt8, calls UInt32, flags UInt32,
      label_values Array(String), first_slot UInt64, last_slot UInt64,
      sums Nested(slot UInt64, kind_id UInt64, labels LowCardinality(String), ${SUMMED.map((name) => `${name} Int64`)}),
      body String codec(ZSTD), index by_name name type bloom_filter(0.001), index by_label label_values type bloom_filter,
      index by_first first_slot type minmax, index by_last last_slot type minmax`),
    orderBy: "(group_id, id)",
    ...BY_GROUP,
    settings: "index_granularity = 1024",
  },
  /** The first three columns are negated, since the list runs from the newest and ClickHouse reads forward. */
  calls: {
    ...replaced(`minus_time Int64, minus_conversation Int64, minus_position Int64, group_id UInt64, slot UInt64,
      outcome LowCardinality(String), labels LowCardinality(String), conversation String, body String codec(ZSTD)`),
    orderBy: "(minus_time, minus_conversation, minus_position, group_id)",
    shardBy: BY_GROUP.shardBy,
    settings: "index_granularity = 1024",
  },
  /** All `sums` in buckets of a few widths. It alone adds up what it is sent, so it must get each write once. */
  totals: {
    columns: `bucket UInt64, labels LowCardinality(String), kind_id UInt64, ${SUMMED.map((name) => `${name} Int64`)}`,
    engine: ["SummingMergeTree"],
    orderBy: "(bucket, labels, kind_id)",
    settings: "index_granularity = 1024, non_replicated_deduplication_window = 1000",
  },
} satisfies Record<string, Table>;

export type TableName = keyof typeof FORMAT_1;

const DURABLE =
  "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60";

export const onCluster = (cluster: string | undefined) => (cluster ? `on cluster '${cluster}'` : "");

/** The table that holds the rows. On a cluster, the one under the plain name only passes them on to the shards. */
export const holderOf = (table: string, cluster: string | undefined) => (cluster ? `${table}_local` : table);

/** Every name is in full, since the servers of a cluster do not run a statement in the database that it was sent to. */
function creating(database: string, name: string, table: Table, cluster: string | undefined): string[] {
  const [family, ...args] = table.engine;
  const engine = cluster
    ? `Replicated${family}(${[`'/clickhouse/tables/{shard}/${database}/${name}'`, "'{replica}'", ...args]})`
    : `${family}(${args})`;
  const holder = holderOf(name, cluster);
  return [
    `create table if not exists ${database}.${holder} ${onCluster(cluster)} (${table.columns}) engine = ${engine}
      ${table.partitionBy ? `partition by ${table.partitionBy}` : ""} order by ${table.orderBy}
      settings ${[DURABLE, table.settings ?? []].flat()}`,
    ...(cluster
      ? [
          `create table if not exists ${database}.${name} ${onCluster(cluster)} as ${database}.${holder}
            engine = Distributed('${cluster}', '${database}', '${holder}', ${table.shardBy ?? "toUInt8(0)"})`,
        ]
      : []),
  ];
}

/** A database's format is the number of these that it has had. Each statement must be safe to run twice. */
export const MIGRATIONS: ((database: string, cluster: string | undefined) => string[])[] = [
  (database, cluster) =>
    Object.entries<Table>(FORMAT_1).flatMap(([name, table]) => creating(database, name, table, cluster)),
];
