import { Readable } from "node:stream";
import {
  type ClickHouseClient,
  ClickHouseError,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
} from "@clickhouse/client";
import { LedgerError } from "@/lib/errors";
import type { ClickHouseAddress } from "./address";
import type { Parameters } from "./parameters";

/** A merge after `forget` can be silent for long. A server that is gone fails at once, or when TCP notices. */
const SILENCE_MS = 15 * 60_000;

/** ClickHouse refuses a field of over 128 KiB, and the client adds a few words to the query. */
const LONGEST_QUERY_IN_FORM = 127 * 1024;

const SETTINGS: ClickHouseSettings = {
  // An insert must be on disk, as one block, when it is answered.
  async_insert: 0,
  input_format_parallel_parsing: 0,
  distributed_foreground_insert: 1,
  input_format_json_read_arrays_as_strings: 1,
  // An answer comes whole or as an error, and is never cut short.
  wait_end_of_query: 1,
  output_format_json_quote_64bit_integers: 0,
  max_query_size: "67108864",
  use_skip_indexes_if_final: 1,
  use_skip_indexes_if_final_exact_mode: 1,
  do_not_merge_across_partitions_select_final: 1,
  // The query log would keep the labels that `forget` removes.
  log_queries: 0,
};

const ON_A_CLUSTER: ClickHouseSettings = {
  // The default of three minutes is too short for the merge after `forget`.
  distributed_ddl_task_timeout: String(SILENCE_MS / 1000),
  // Whichever replica answers must have all that was written.
  insert_quorum: "auto",
  insert_quorum_parallel: 0,
  select_sequential_consistency: "1",
};

/** One database, through the official client. Whatever goes wrong there is an error that senders retry. */
export class Server {
  private readonly client: ClickHouseClient;

  constructor(
    readonly address: ClickHouseAddress,
    database?: string,
  ) {
    this.client = createClient({
      url: address.url.origin,
      username: decodeURIComponent(address.url.username) || undefined,
      password: decodeURIComponent(address.url.password),
      database,
      application: "advisor-ledger",
      request_timeout: SILENCE_MS,
      clickhouse_settings: { ...SETTINGS, ...(address.cluster && ON_A_CLUSTER) },
      log: { level: ClickHouseLogLevel.OFF },
    });
  }

  /** Each row is a list of its columns. */
  select<Row extends unknown[]>(query: string, parameters?: Parameters): Promise<Row[]> {
    return this.explained(async () => {
      const answer = await this.client.query({
        query,
        query_params: parameters?.values,
        format: "JSONCompactEachRow",
        // Long parameters go in a form, unless the query, which would be a field of it, is too long for that.
        use_multipart_params_auto: query.length < LONGEST_QUERY_IN_FORM,
      });
      return answer.json<Row>();
    });
  }

  async column<Value>(query: string, parameters?: Parameters): Promise<Value[]> {
    return (await this.select<[Value]>(query, parameters)).map(([value]) => value);
  }

  /** ClickHouse stores one insert of all that have the same token. */
  insert(table: string, jsonLines: Uint8Array, token: string) {
    return this.explained(async () => {
      const { stream } = await this.client.exec({
        query: `insert into ${table} format JSONEachRow`,
        values: Readable.from([jsonLines], { objectMode: false }),
        clickhouse_settings: { insert_deduplication_token: token },
      });
      await stream.toArray();
    });
  }

  command(query: string) {
    return this.explained(() => this.client.command({ query }));
  }

  close() {
    return this.client.close();
  }

  private async explained<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      // ClickHouse's own message can quote a label, and an import's error is stored.
      const what =
        error instanceof ClickHouseError
          ? `answered ${error.type} (code ${code})`
          : `cannot be reached (${code ?? message})`;
      throw new LedgerError(
        "unavailable",
        `ClickHouse at ${this.address.url.host} ${what}. What was stored is intact: try again when it is back.`,
      );
    }
  }
}
