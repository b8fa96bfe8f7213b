import { describeError, LedgerError } from "@/lib/errors";
import type { LedgerState } from "@/lib/ledger/store";
import type { ClickHouseAddress } from "./address";
import { COUNTING_BUCKET, Inserts } from "./inserts";
import { type Entry, Journal } from "./journal";
import { Kinds } from "./kinds";
import { WriterLock } from "./lock";
import { holderOf, MIGRATIONS, onCluster, type TableName } from "./schema";
import { Server } from "./server";
import type { State } from "./state";
import { emptyState, stateIn } from "./state";

const RECOVERY_PAUSE_MS = 60_000;

/** A data folder's database. The folder holds the lock and the journal that make its writes all or nothing. */
export class Database {
  readonly server: Server;
  readonly kinds: Kinds;
  private readonly journal: Journal;
  private readonly lock: WriterLock;
  private recoverFrom = 0;

  constructor(
    private readonly address: ClickHouseAddress,
    readonly name: string,
    storePath: string,
  ) {
    this.server = new Server(address, name);
    this.kinds = new Kinds(this.server);
    this.journal = new Journal(`${storePath}-clickhouse-journal`);
    this.lock = new WriterLock(`${storePath}-clickhouse-lock`);
  }

  /** Undefined where there is no such database, or it has no tables yet. */
  async findState(): Promise<State | undefined> {
    const [isThere] = await this.outside((server) =>
      server.probe(`select 1 from system.tables where database = '${this.name}' and name = 'state'`),
    );
    return isThere ? this.latestState() : undefined;
  }

  async state(): Promise<State> {
    const state = await this.latestState();
    if (state) return state;
    throw new LedgerError(
      "unavailable",
      `The ClickHouse database ${this.name} has empty tables. If it is being restored, try again when that is done.`,
    );
  }

  /** The state for a reader. A write that broke off is sent again first, but one that fails again holds up no read. */
  async stateToRead(): Promise<State> {
    const state = await this.state();
    if (this.journal.isEmpty || this.lock.isHeld || Date.now() < this.recoverFrom) return state;
    return this.lock
      .hold(() => this.recovered())
      .catch((error) => {
        if (describeError(error).code === "unavailable") throw error;
        this.recoverFrom = Date.now() + RECOVERY_PAUSE_MS;
        console.error(`A write to ClickHouse is unfinished, so figures may show a part of it. ${error.message}`);
        return state;
      });
  }

  async migrate() {
    const { cluster } = this.address;
    const known = await this.findState();
    if (known && known.cluster !== cluster) {
      const remedy = known.cluster
        ? `on the cluster ${known.cluster}. Set ADVISOR_LEDGER_CLICKHOUSE_CLUSTER to that name`
        : "without a cluster. Unset ADVISOR_LEDGER_CLICKHOUSE_CLUSTER";
      throw new LedgerError("conflict", `The ClickHouse database ${this.name} was made ${remedy}.`);
    }
    if (known?.format === MIGRATIONS.length && (await this.journal.lastArrived())) return;
    await this.lock.hold(async () => {
      const found = await this.findState();
      if (!found)
        await this.outside((server) =>
          server.command(`create database if not exists ${this.name} ${onCluster(cluster)}`),
        );
      if (found && found.format > MIGRATIONS.length) {
        throw new LedgerError(
          "newer_store",
          `The ClickHouse database ${this.name} was written by a newer Advisor Ledger. It was left untouched. Upgrade to open it.`,
        );
      }
      const state = found ? await this.recovered() : emptyState(cluster);
      for (const statement of MIGRATIONS.slice(state.format).flatMap((migration) => migration(this.name, cluster)))
        await this.server.command(statement);
      if (found) await this.absorbOrphans(state);
      await this.send(new Inserts({ ...state, format: MIGRATIONS.length }));
    });
  }

  /** Runs `work` as the only writer. */
  writing<Result>(work: (state: State) => Promise<Result>): Promise<Result> {
    return this.lock.hold(async () => {
      const state = await this.recovered();
      const last = await this.journal.lastArrived();
      // A database that is older than this folder's last write has been restored, which is in order.
      if (last && last.token !== state.token && last.version <= state.version) {
        throw new LedgerError(
          "conflict",
          `Another copy of this data folder has written to the ClickHouse database ${this.name}. Two copies would corrupt it, so this one only reads. Once the other is stopped for good, delete ${this.journal.path}-last and start this one again.`,
        );
      }
      return work(state);
    });
  }

  /** All or nothing, and on disk when it resolves. Only the holder of the lock may call it. */
  async send(inserts: Inserts) {
    const entry = inserts.finish();
    await this.journal.keep(entry);
    await this.insertAll(entry);
    await this.journal.clear(entry);
  }

  /** Runs a statement, in which TABLE stands for the table, on every server that holds some of it. */
  async alter(table: TableName, statement: string) {
    const { cluster } = this.address;
    await this.server.command(
      statement.replace("TABLE", `${this.name}.${holderOf(table, cluster)} ${onCluster(cluster)}`),
    );
  }

  /** Replaced rows stay in a table's files until it is merged. */
  async dropReplacedRows(tables: TableName[]) {
    for (const table of tables) {
      await this.alter(
        table,
        "optimize table TABLE final settings optimize_skip_merged_partitions = 1, alter_sync = 2",
      );
      // Where the disk is too full for a merge, ClickHouse leaves it undone and says nothing.
      const unmerged = await this.server.column(
        `select 1 from ${holderOf(table, this.address.cluster)} group by _partition_id having uniqExact(_part) > 1`,
      );
      if (unmerged.length > 0)
        throw new LedgerError(
          "disk_full",
          `ClickHouse did not merge the table ${table}, so deleted names are still in its files. Check its free disk space.`,
        );
    }
  }

  /** Drops what an unfinished move left, unless `isKept` wants it. It refuses to drop usage that may be nowhere else. */
  discardMove(isKept: (state: LedgerState) => boolean = () => false) {
    return this.lock.hold(async () => {
      const state = (await this.findState())?.ledger;
      if (state && isKept(state)) return;
      if (state && !state.move && state.lastImportId + state.forgottenCount > 0) {
        throw new LedgerError(
          "conflict",
          `The ClickHouse database ${this.name} has been in use, so this data folder is older than it. Restore a later backup of the folder, or drop that database yourself to move this one in its place.`,
        );
      }
      await this.outside((server) =>
        server.command(`drop database if exists ${this.name} ${onCluster(this.address.cluster)} sync`),
      );
      this.kinds.clear();
      if (!this.journal.isEmpty) await this.journal.clear();
    });
  }

  close() {
    this.lock.close();
    void this.server.close();
  }

  private async latestState(): Promise<State | undefined> {
    const [body] = await this.server.probe<string>("select body from state order by version desc limit 1");
    return body ? stateIn(body) : undefined;
  }

  /**
   * A data folder that was lost in mid-write took with it the journal that would have completed that write. Its rows
   * are then newer than the state. They are kept, their ids are not used again, and everything is derived afresh.
   */
  private async absorbOrphans(state: State) {
    const newest = (table: TableName, id: string) =>
      `select '${table}', max(${id}) from ${table} where version > ${state.version} having count() > 0`;
    const orphans = await this.server.select<[TableName, number]>(
      [
        ...(["imports", "passes", "copies", "scores", "timelines"] as const).map((table) => newest(table, "id")),
        ...(["usage_rows", "advisor_calls"] as const).map((table) => newest(table, "group_id")),
        newest("forgotten", "toUInt64(0)"),
        `select 'totals', toUInt64(0) from totals where bucket = ${COUNTING_BUCKET} having sum(rows) != ${state.writesToTotals}`,
      ].join(" union all "),
    );
    if (orphans.length === 0) return;
    console.error(
      "ClickHouse holds part of a write that this data folder has no journal of. All usage is derived again. Import the latest logs again.",
    );
    const { ledger } = state;
    for (const [table, id] of orphans) {
      if (table === "imports") ledger.lastImportId = Math.max(ledger.lastImportId, id);
      else ledger.lastId = Math.max(ledger.lastId, id);
    }
    state.version++;
    ledger.forgottenCount++;
    ledger.deriveVersion = 0;
  }

  /** ClickHouse refuses every request that names a database which is not there. */
  private async outside<Result>(work: (server: Server) => Promise<Result>) {
    const server = new Server(this.address);
    return work(server).finally(() => server.close());
  }

  /** Sends what a write that broke off left in the journal. Only `totals` would mind getting its rows twice. */
  private async recovered(): Promise<State> {
    const state = await this.state();
    if (this.journal.isEmpty) return state;
    const entry = await this.journal.read();
    if (entry?.version === state.version + 1) {
      const [arrived] = await this.server.column(`select sum(rows) from totals where bucket = ${COUNTING_BUCKET}`);
      if (arrived !== state.writesToTotals) entry.inserts.delete("totals");
      await this.insertAll(entry);
    }
    const recovered = await this.state();
    // Format 1 noted no token.
    await this.journal.clear(entry?.token === recovered.token ? entry : undefined);
    return recovered;
  }

  /** Kinds go first, since readers look them up. The state goes last, since it says that the write is whole. */
  private async insertAll({ token, inserts }: Entry) {
    const between = [...inserts.keys()].filter((table) => table !== "kinds" && table !== "state");
    for (const tables of [["kinds"], between, ["state"]] as TableName[][]) {
      const results = await Promise.allSettled(
        tables.map((table) => inserts.has(table) && this.server.insert(table, inserts.get(table) as Uint8Array, token)),
      );
      for (const result of results) if (result.status === "rejected") throw result.reason;
    }
  }
}
