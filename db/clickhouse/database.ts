import { randomBytes } from "node:crypto";
import { LedgerError } from "@/lib/errors";
import { DERIVE_VERSION } from "@/lib/usage/derive";
import { Forgotten, type ForgottenEntry } from "@/lib/usage/forgotten";
import type { ClickHouseAddress } from "./address";
import { type Entry, Journal } from "./journal";
import { Kinds } from "./kinds";
import { WriterLock } from "./lock";
import { holderOf, MIGRATIONS, onCluster, type TableName } from "./schema";
import { Server } from "./server";
import type { State } from "./state";
import { COUNTING_BUCKET, Write } from "./write";

/** A data folder's database. The folder holds the lock and the journal that make its writes all or nothing. */
export class Database {
  readonly server: Server;
  readonly kinds: Kinds;
  private readonly journal: Journal;
  private readonly lock: WriterLock;
  private forgottenSoFar = { count: 0, forgotten: new Forgotten("", []) };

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
      server.column(`select 1 from system.tables where database = '${this.name}' and name = 'state'`),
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

  async migrate() {
    const { cluster } = this.address;
    const known = await this.findState();
    if (known && known.cluster !== cluster) {
      const remedy = known.cluster
        ? `on the cluster ${known.cluster}. Set ADVISOR_LEDGER_CLICKHOUSE_CLUSTER to that name`
        : "without a cluster. Unset ADVISOR_LEDGER_CLICKHOUSE_CLUSTER";
      throw new LedgerError("conflict", `The ClickHouse database ${this.name} was made ${remedy}.`);
    }
    if (known?.format === MIGRATIONS.length) return;
    await this.lock.hold(async () => {
      const found = await this.findState();
      if (!found)
        await this.outside((server) =>
          server.command(`create database if not exists ${this.name} ${onCluster(cluster)}`),
        );
      const state = found ? await this.recovered() : firstState(cluster);
      if (state.format > MIGRATIONS.length) {
        throw new LedgerError(
          "newer_store",
          `The ClickHouse database ${this.name} was written by a newer Advisor Ledger. It was left untouched. Upgrade to open it.`,
        );
      }
      for (const statement of MIGRATIONS.slice(state.format).flatMap((migration) => migration(this.name, cluster)))
        await this.server.command(statement);
      await new Write(this, { ...state, format: MIGRATIONS.length }).commit();
    });
  }

  /** Runs `work` as the only writer. It commits what it wants kept. */
  writing<Result>(work: (write: Write) => Promise<Result>): Promise<Result> {
    return this.lock.hold(async () => work(new Write(this, await this.recovered())));
  }

  /** A writer was killed, or lost ClickHouse, and nobody has taken over. */
  isLeftUnfinished(state: State): boolean {
    return (state.task !== undefined || !this.journal.isEmpty) && !this.lock.isHeld;
  }

  async send(entry: Entry) {
    await this.journal.keep(entry);
    await this.insertAll(entry);
    await this.journal.clear();
  }

  async forgotten({ salt, forgottenCount }: State): Promise<Forgotten> {
    if (this.forgottenSoFar.count !== forgottenCount)
      this.forgottenSoFar = { count: forgottenCount, forgotten: new Forgotten(salt, await this.forgottenEntries()) };
    return this.forgottenSoFar.forgotten;
  }

  private async forgottenEntries(): Promise<ForgottenEntry[]> {
    const rows = await this.server.select<[string, string]>("select dimension, marker from forgotten final");
    return rows.map(([dimension, marker]) => ({ dimension, marker }));
  }

  /** Replaced rows stay in a table's files until it is merged. */
  async dropReplacedRows(tables: TableName[]) {
    const { cluster } = this.address;
    for (const table of tables) {
      await this.server.command(`optimize table ${this.name}.${holderOf(table, cluster)} ${onCluster(cluster)} final
        settings optimize_skip_merged_partitions = 1, alter_sync = 2`);
    }
    // Where the disk is too full for a merge, ClickHouse leaves it undone and says nothing.
    const [unmerged] = await this.server.column<string>(`select table from system.parts
      where active and database = '${this.name}' and table in (${tables.map((table) => `'${holderOf(table, cluster)}'`)})
      group by table, partition having count() > 1`);
    if (unmerged)
      throw new LedgerError(
        "unavailable",
        `ClickHouse did not merge the table ${unmerged}, so a forgotten value is still in its files. Check its free disk space.`,
      );
  }

  /** Drops what an unfinished move left, unless `isKept` wants it. It refuses to drop usage that may be nowhere else. */
  discardMove(isKept: (state: State) => boolean = () => false) {
    return this.lock.hold(async () => {
      const state = await this.findState();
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
    const [body] = await this.server.column<string>("select body from state order by version desc limit 1");
    return body && JSON.parse(body);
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
    await this.journal.clear();
    return this.state();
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

const firstState = (cluster: string | undefined): State => ({
  format: 0,
  cluster,
  deriveVersion: DERIVE_VERSION,
  version: 0,
  revision: 0,
  writesToTotals: 0,
  lastId: 0,
  lastImportId: 0,
  manyValued: [],
  salt: randomBytes(32).toString("hex"),
  forgottenCount: 0,
});
