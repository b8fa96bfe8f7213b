import { and, desc, eq, gt, lt, type SQLWrapper, sql } from "drizzle-orm";
import type { PackedRecord } from "@/db/common/timeline";
import { unpackRecord } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import { readSetting } from "@/db/settings/values";
import type { GroupReader, Link, StoredCopy } from "@/lib/ledger/store";
import { Catalog } from "./catalog";
import type { Written } from "./derived/conversation-writer";
import { copiesInBlocksSql, countInReads, loadOccurrences } from "./occurrences";
import { hasSelectedRowSql } from "./queries/conversations";
import { Parameters } from "./queries/parameters";
import { forgotten, imports, scores } from "./schema";
import { IS_UNMATCHED } from "./scores";

const list = (values: unknown[]) => JSON.stringify(values);
const parsed = (json: string | null) => (json ? JSON.parse(json) : undefined);
const inList = (column: SQLWrapper, values?: unknown[]) =>
  values && sql`${column} in (select value from json_each(${list(values)}))`;
const NO_LIMIT = Number.MAX_SAFE_INTEGER;

/** Call it inside a transaction. */
export function groupReader(connection: Connection): GroupReader {
  const { orm } = connection;
  const all = <Row>(text: string, ...values: unknown[]) =>
    connection
      .statement(text)
      .raw()
      .all(...values) as Row[];

  return {
    state: JSON.parse(readSetting(connection, "ledger_state") as string),
    forgottenEntries: async () => orm.select().from(forgotten).all(),

    async findLinks(had, wanted) {
      // In order, so that each page of the table is visited once.
      const inOrder = (keys: number[]) => `[${Float64Array.from(keys).sort().join()}]`;
      const links = all<Link>(
        "select links.key, 0, group_id from json_each(?) cross join links on links.key = value",
        inOrder(had.concat(wanted)),
      );
      if (all("select 1 from wanted_links limit 1").length === 0) return links;
      return links.concat(
        all<Link>(
          "select wanted_links.key, 1, group_id from json_each(?) cross join wanted_links on wanted_links.key = value",
          inOrder(had),
        ),
      );
    },

    countCopies: async (ids) =>
      new Map(
        all<[number, number]>(
          "select value, (select count(*) from copies where group_id = value) as size from json_each(?) where size > 0",
          list(ids),
        ),
      ),

    async loadGroups(ids) {
      const copies = all<[number, number, number | null, string]>(
        "select copies.id, group_id, response, body from json_each(?) cross join copies on group_id = value",
        list(ids),
      )
        .sort((a, b) => a[1] - b[1] || a[0] - b[0])
        .map(
          ([id, groupId, response, body]): StoredCopy => ({
            id,
            groupId,
            body,
            occurrences: [],
            response: response ?? 0,
          }),
        );
      loadOccurrences(connection, copies);
      const catalog = new Catalog(connection);
      const conversations = all<[number, number, string, string]>(
        `select conversations.id, group_id, name, body from json_each(?) cross join conversations on group_id = value
        cross join timelines on conversation_id = conversations.id`,
        list(ids),
      ).map(([id, groupId, name, body]): Written => {
        const packed: PackedRecord[] = JSON.parse(body);
        return { id, groupId, name, packed, records: () => packed.map((record) => unpackRecord(record, catalog)) };
      });
      return { copies, conversations };
    },

    async findGroups({ text, readIds, selection }, after, limit) {
      const parameters = new Parameters();
      const inBlocks = [
        ...(readIds ? [`pass_id in ${parameters.list(readIds)}`] : []),
        ...(text ? [`instr(defaults, ${parameters.add(text)}) or instr(entry, ${parameters.add(text)})`] : []),
      ];
      const ofCopies = [
        ...(text ? [`instr(body, ${parameters.add(text)})`] : []),
        ...inBlocks.map((condition) => `id in (${copiesInBlocksSql(condition)})`),
      ];
      const from = selection
        ? `conversations where ${hasSelectedRowSql(connection, selection, parameters)}`
        : `copies where (${ofCopies.join(" or ") || "true"})`;
      const seeksByGroup = selection || text || !readIds ? "" : "+";
      return connection.sqlite
        .prepare(
          `select distinct group_id from ${from} and ${seeksByGroup}group_id > ${parameters.add(after)} order by 1 limit ${parameters.add(limit)}`,
        )
        .pluck()
        .all(parameters.values) as number[];
    },

    findImports: async ({ ids, senderDays, before = NO_LIMIT, limit = NO_LIMIT }) =>
      orm
        .select()
        .from(imports)
        .where(and(inList(imports.id, ids), inList(imports.sender_day, senderDays), lt(imports.id, before)))
        .orderBy(desc(imports.id))
        .limit(limit)
        .all(),

    async findReads({ ids, firstIds, importId, text, only, after = 0, limit = NO_LIMIT }) {
      const parameters = new Parameters();
      const sought = text && parameters.add(text);
      const conditions = [
        ids && `id in ${parameters.list(ids)}`,
        firstIds && `first_id in ${parameters.list(firstIds)}`,
        importId && `id in (select pass_id from import_passes where import_id = ${parameters.add(importId)})`,
        sought &&
          `(instr(json_quote(name), ${sought}) or instr(bookmark, ${sought}) or id in (select pass_id from import_passes where instr(defaults, ${sought})))`,
        only === "latest_of_each_file" &&
          "id in (select max(id) from passes where cache_key is not null group by cache_key)",
        only === "without_copies" && "not exists (select 1 from holdings where pass_id = passes.id)",
        `id > ${parameters.add(after)}`,
      ];
      type Row = [number, number, number, string | null, string, number | null, number, string | null, string | null];
      return all<Row>(
        `select id, import_id, rank, defaults, name, base_id, first_id, cache_key, bookmark
        from (select * from passes where ${conditions.filter(Boolean).join(" and ")} order by id limit ${parameters.add(limit)})
        cross join import_passes on pass_id = id ${importId ? `and import_id = ${parameters.add(importId)}` : ""} order by id, import_id`,
        parameters.values,
      ).map(([id, importId, rank, defaults, name, baseId, firstId, cacheKey, bookmark]) => ({
        ...{ id, importId, rank, name, firstId, defaults: parsed(defaults) },
        ...{ baseId: baseId ?? undefined, cacheKey: cacheKey ?? undefined, bookmark: parsed(bookmark) },
      }));
    },

    findScores: async ({ importId, conversations, after = 0, limit = NO_LIMIT }) =>
      orm
        .select()
        .from(scores)
        .where(
          and(
            importId ? eq(scores.import_id, importId) : undefined,
            inList(scores.conversation, conversations),
            after ? gt(scores.id, after) : undefined,
          ),
        )
        .orderBy(scores.id)
        .limit(limit)
        .all()
        .map(({ import_id, task, ...score }) => ({ ...score, importId: import_id, task: task || null })),

    countInReads: async (readIds) => countInReads(connection, readIds),
    countScores: async (importId, fromId) =>
      all<[number, number]>(
        `select count(*), count(*) filter (where ${IS_UNMATCHED}) from scores where import_id = ? and id >= ?`,
        importId,
        fromId,
      )[0] as [number, number],
  };
}
