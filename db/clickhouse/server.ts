import { Readable } from "node:stream";
import {
  type ClickHouseClient,
  ClickHouseError,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
} from "@clickhouse/client";
import { LedgerError } from "@/lib/errors";
import { agentFor } from "@/lib/outgoing";
import type { ClickHouseAddress } from "./address";
import type { Parameters } from "./parameters";

/** A merge after `forget` can be silent for long. A server that is gone fails at once, or when TCP notices. */
const SILENCE_MS = 15 * 60_000;

/** Every call begins with a tiny query, so a server that hangs is noticed after this long. */
const PROBE_MS = 5000;
/** Errors that go away by themselves. Any other error of ClickHouse's is a refusal that someone must fix. */
const PASSING =
  /TIMEOUT|TOO_MANY|MEMORY_LIMIT|NETWORK|SOCKET|READ_ONLY|KEEPER|QUORUM|REPLICA|UNKNOWN_STATUS|UNKNOWN_(?:DATABASE|TABLE)|ABORTED|CANCELLED|ALL_CONNECTION/;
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
  // Whichever replica answers must have all that was written. ClickHouse Cloud has replicas, and names no cluster.
  select_sequential_consistency: "1",
  // A load balancer cuts off a request that is silent for long, as a merge is.
  send_progress_in_http_headers: 1,
  http_headers_progress_interval_ms: "25000",
  // The query log would keep the labels that `forget` removes.
  log_queries: 0,
};

const ON_A_CLUSTER: ClickHouseSettings = {
  // The default of three minutes is too short for the merge after `forget`.
  distributed_ddl_task_timeout: String(SILENCE_MS / 1000),
  insert_quorum: "auto",
  insert_quorum_parallel: 0,
};

/** One database, through the official client. Senders retry whatever goes wrong there. */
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
      http_agent: agentFor(address.url),
      application: "advisor-ledger",
      request_timeout: SILENCE_MS,
      clickhouse_settings: { ...SETTINGS, ...(address.cluster && ON_A_CLUSTER) },
      log: { level: ClickHouseLogLevel.OFF },
    });
  }

  /** Each row is a list of its columns. */
  select<Row extends unknown[]>(query: string, parameters?: Parameters, abort_signal?: AbortSignal): Promise<Row[]> {
    return this.explained(async () => {
      const answer = await this.client.query({
        query,
        abort_signal,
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

  /** As `column`, for a query that a healthy server answers at once. */
  async probe<Value>(query: string): Promise<Value[]> {
    const patience = new AbortController();
    // The abort waits a turn, since a thread that was busy meanwhile has not looked at the answer yet.
    const timer = setTimeout(() => setTimeout(() => patience.abort(), 250), PROBE_MS);
    const rows = await this.select<[Value]>(query, undefined, patience.signal).finally(() => clearTimeout(timer));
    return rows.map(([value]) => value);
  }

  /** ClickHouse deduplicates inserts by `token`, so one that is sent twice is stored once. */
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
      const where = `ClickHouse at ${this.address.url.host}`;
      const type = error instanceof ClickHouseError ? (error.type ?? "an error") : undefined;
      if (type && !PASSING.test(type)) {
        const remedy = /AUTHENTICATION|PASSWORD|UNKNOWN_USER/.test(type)
          ? "Check the user and password in ADVISOR_LEDGER_CLICKHOUSE_URL."
          : type === "ACCESS_DENIED"
            ? "Give the ledger's user the grants that docs/clickhouse.md lists."
            : "Its own log says more.";
        throw new LedgerError("store_refused", `${where} refused the request: ${type} (code ${code}). ${remedy}`);
      }
      const what = type
        ? `answered ${type} (code ${code})`
        : /abort/i.test(message)
          ? "does not answer"
          : `cannot be reached (${code ?? message})`;
      throw new LedgerError("unavailable", `${where} ${what}. What was stored is intact: try again when it is back.`);
    }
  }
}
