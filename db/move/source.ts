import type { Group, HeldCopy } from "@/db/clickhouse/copies/groups";
import type { Pass } from "@/db/clickhouse/copies/passes";
import type { Connection } from "@/db/connection";
import { readSetting } from "@/db/settings/values";
import { holdingsOf, lastResponseOf } from "@/db/sqlite/copies/holdings";
import { manyValuedDimensions } from "@/db/sqlite/derived/totals-key";
import { forgotten, imports } from "@/db/sqlite/schema";
import { groupBy } from "@/lib/collections";
import { recordIn } from "@/lib/usage/record-body";
import type { Score } from "@/lib/usage/score";

const ROWS_AT_ONCE = 20_000;

const parsed = (json: string | null) => (json ? JSON.parse(json) : undefined);

/** Reads all that the logs said out of a SQLite store, in the shapes that ClickHouse keeps. */
export class Source {
  constructor(private readonly connection: Connection) {}

  /** It differs after any import, removal or `forget`. */
  get fingerprint(): string {
    const counts = this.connection
      .statement(
        "select count(*), max(id), max(heartbeat_at), (select count(*) from forgotten), (select max(id) from scores) from imports",
      )
      .raw()
      .get();
    return JSON.stringify([counts, readSetting(this.connection, "import_rank")]);
  }

  /** What ClickHouse must go on from, so that no id is used twice and all that was forgotten stays so. */
  get beginning() {
    const { connection } = this;
    const number = (sql: string) => Number(connection.statement(sql).pluck().get() ?? 0);
    const lastOf = (table: string) => number(`select seq from sqlite_sequence where name = '${table}'`);
    return {
      lastId: Math.max(
        lastOf("passes"),
        number("select max(group_id) from copies"),
        ...["copies", "conversations", "scores"].map((table) => number(`select max(id) from ${table}`)),
        Number(readSetting(connection, "import_rank") ?? 0),
      ),
      lastImportId: lastOf("imports"),
      manyValued: manyValuedDimensions(connection),
      salt: readSetting(connection, "salt"),
      forgotten: connection.orm.select().from(forgotten).all(),
    };
  }

  imports() {
    const rows = this.connection.orm.select().from(imports).all();
    return rows.map((row) => ({ ...row, lastResponseId: lastResponseOf(this.connection, row.id) }));
  }

  *passes(): Generator<Pass[]> {
    type Row = [number, number, number, string | null, string, number | null, string | null, string | null];
    const page = this.connection.statement(`select id, import_id, rank, defaults, name, base_id, cache_key, bookmark
      from (select * from passes where id > ? order by id limit ${ROWS_AT_ONCE}) join import_passes on pass_id = id order by id`);
    // Only the passes that build on another are remembered. Live batches, which are most, never do.
    const firstIds = new Map<number, number>();
    for (const rows of pages<Row>((after) => page.raw().all(after))) {
      yield rows.map(([id, importId, rank, defaults, name, baseId, cacheKey, bookmark]) => {
        if (baseId) firstIds.set(id, firstIds.get(baseId) ?? baseId);
        const ends = { cacheKey: cacheKey ?? undefined, bookmark: parsed(bookmark) };
        const firstId = firstIds.get(id) ?? id;
        return { id, importId, rank, defaults: parsed(defaults), name, baseId: baseId ?? undefined, firstId, ...ends };
      });
    }
  }

  *scores(): Generator<[id: number, importId: number, Score][]> {
    const page = this.connection.statement(
      `select id, import_id, conversation, name, task, value from scores where id > ? order by id limit ${ROWS_AT_ONCE}`,
    );
    for (const rows of pages<[number, number, string, string, string, number]>((after) => page.raw().all(after)))
      yield rows.map(([id, importId, conversation, name, task, value]) => [
        id,
        importId,
        { conversation, name, task, value },
      ]);
  }

  /** One write's worth of whole groups, with the ids of their conversations, which settle the order of lists. */
  groupsAfter(after: number): { groups: Group[]; conversationIds: Map<string, number> } {
    const { connection } = this;
    const last = connection
      .statement(
        `select max(group_id) from (select group_id from copies where group_id > ? order by 1 limit ${ROWS_AT_ONCE})`,
      )
      .pluck()
      .get(after);
    const inRange = <Row>(sql: string) =>
      connection
        .statement(`${sql} where group_id > ? and group_id <= ? order by group_id, id`)
        .raw()
        .all(after, last) as Row[];
    const rows = inRange<[number, number, string]>("select group_id, id, body from copies");
    const held = groupBy(
      holdingsOf(
        connection,
        rows.map(([, id]) => id),
      ),
      ({ copyId }) => copyId,
    );
    const copyOf = ([, id, body]: (typeof rows)[number]): HeldCopy => ({
      id,
      body,
      response: 0,
      record: recordIn(body),
      defaults: [],
      holdings: (held.get(id) ?? []).map(({ passId, line, entry, defaults }) =>
        entry || defaults ? [passId, line, entry, parsed(defaults)] : [passId, line],
      ),
    });
    return {
      groups: [...groupBy(rows, ([groupId]) => groupId)].map(([id, own]) => ({
        id,
        copies: own.map(copyOf),
        dropped: [],
      })),
      conversationIds: new Map(inRange<[string, number]>("select name, id from conversations")),
    };
  }
}

/** Each row begins with its id. */
function* pages<Row extends [number, ...unknown[]]>(rowsAfter: (id: number) => unknown[]): Generator<Row[]> {
  for (let rows = rowsAfter(0) as Row[]; rows.length > 0; rows = rowsAfter(rows.at(-1)?.[0] as number) as Row[])
    yield rows;
}
