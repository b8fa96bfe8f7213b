import type { Changes, GroupReader, GroupStore, LedgerState, Link, StoredScore } from "@/lib/ledger/store";
import { RUN_OPENING } from "@/lib/usage/record-body";
import type { Written } from "./conversation-writer";
import { changeConversations } from "./conversation-writer";
import type { Database } from "./database";
import { Inserts } from "./inserts";
import { numbers, numericDigestOf, Parameters } from "./parameters";
import { hasSelectedRowSql } from "./queries/selection-sql";
import { isUnmatchedSql } from "./scores";
import type { Server } from "./server";
import type { State } from "./state";
import { unpackTimeline } from "./timeline";
import { rekeyTotals } from "./totals";

const NO_LIMIT = Number.MAX_SAFE_INTEGER;

/** SQL for the copies that one of some reads has. The first part lets an index skip all that is older. */
const isInReadsSql = (readIds: number[]) =>
  `arrayMax(pass_ids) >= ${readIds.reduce((a, b) => Math.min(a, b), NO_LIMIT)} and arrayExists(id -> id in ${numbers(readIds)}, pass_ids)`;

const allOf = (...conditions: unknown[]) => conditions.filter(Boolean).join(" and ");

/** ClickHouse finds nothing in JSON that holds half of a character. */
const wellFormedJson = (row: object) =>
  JSON.stringify(row, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));

function groupReader(server: Server, state: LedgerState): GroupReader {
  const bodies = async (query: string, parameters: Parameters) =>
    (await server.column<string>(query, parameters)).map((body) => JSON.parse(body));
  return {
    state,
    forgottenEntries: async () =>
      (await server.select<[string, string]>("select dimension, marker from forgotten final")).map(
        ([dimension, marker]) => ({ dimension, marker }),
      ),

    findLinks: (had, wanted) =>
      server.select<Link>(`select key, wanted, group_id from links where key in ${numbers(had)}
        union all select key, wanted, group_id from links where key in ${numbers(wanted)} and wanted = 0`),

    countCopies: async (ids) =>
      new Map(
        await server.select<[number, number]>(
          `select group_id, count() from copies final where group_id in ${numbers(ids)} group by group_id`,
        ),
      ),

    async loadGroups(ids) {
      const where = `final where group_id in ${numbers(ids)} order by group_id, id`;
      const [copies, conversations] = await Promise.all([
        server.select<[number, number, number, string, string]>(
          `select id, group_id, response, holdings, body from copies ${where}`,
        ),
        server.select<[number, number, string, number, string]>(
          `select id, group_id, name, known, body from timelines ${where}`,
        ),
      ]);
      return {
        copies: copies.map(([id, groupId, response, occurrences, body]) => ({
          id,
          groupId,
          body,
          occurrences: JSON.parse(occurrences),
          response,
        })),
        conversations: conversations.map(
          ([id, groupId, name, known, body]): Written => ({
            id,
            groupId,
            name,
            known: known === 1,
            body,
            records: () => unpackTimeline(body),
          }),
        ),
      };
    },

    findGroups({ text, readIds, selection }, after, limit) {
      const parameters = new Parameters();
      const ofCopies = [
        ...(text ? ["body", "holdings"].map((column) => `position(${column}, ${parameters.text(text)}) > 0`) : []),
        ...(readIds ? [isInReadsSql(readIds)] : []),
      ];
      // Replaced rows may bring in a group that needs no visit, which does no harm.
      const from = selection
        ? `timelines where ${hasSelectedRowSql(selection, parameters)}`
        : `copies where (${ofCopies.join(" or ") || "true"})`;
      return server.column(
        `select group_id from ${from} and group_id > ${after} group by group_id order by group_id limit ${limit}`,
        parameters,
      );
    },

    findImports({ ids, senderDays, before = NO_LIMIT, limit = NO_LIMIT }) {
      const parameters = new Parameters();
      const where = allOf(
        ids && `id in ${numbers(ids)}`,
        senderDays && `sender_day in ${parameters.texts(senderDays)}`,
        `id < ${Number(before)}`,
      );
      return bodies(`select body from imports final where ${where} order by id desc limit ${limit}`, parameters);
    },

    findReads({ ids, firstIds, importId, text, only, after = 0, limit }) {
      const parameters = new Parameters();
      const own = allOf(
        ids && `id in ${numbers(ids)}`,
        firstIds && `first_id in ${numbers(firstIds)}`,
        importId && `import_id = ${importId}`,
        `id > ${after}`,
      );
      const among = allOf(
        text && `position(body, ${parameters.text(text)}) > 0`,
        only === "latest_of_each_file" &&
          "id global in (select max(id) from passes final where cache_key != '' group by cache_key)",
        only === "without_copies" && "id global not in (select arrayJoin(pass_ids) from copies final)",
      );
      const chosen =
        (among || limit) &&
        `id global in (select distinct id from passes final where ${allOf(own, among)} order by id limit ${limit ?? NO_LIMIT})`;
      return bodies(`select body from passes final where ${allOf(own, chosen)} order by id, import_id`, parameters);
    },

    async findScores({ importId, conversations, after = 0, limit = NO_LIMIT }) {
      const parameters = new Parameters();
      const isOfThem =
        conversations &&
        `key in ${numbers(conversations.map(numericDigestOf))} and conversation in ${parameters.texts(conversations)}`;
      const rows = await server.select<[number, number, string, string, string, number]>(
        `select id, import_id, conversation, name, task, value from scores final
        where ${allOf(importId && `import_id = ${importId}`, isOfThem, `id > ${after}`)} order by id limit ${limit}`,
        parameters,
      );
      return rows.map(([id, importId, conversation, name, task, value]) => ({
        id,
        importId,
        conversation,
        name,
        task: task || null,
        value,
      }));
    },

    async countInReads(readIds) {
      const [counts = [0, 0]] = await server.select<[number, number]>(
        `select uniqExactIf(response, response > 0), countIf(is_run = 1) from copies final where ${isInReadsSql(readIds)}`,
      );
      return counts;
    },

    async countScores(importId, fromId) {
      const own = `from scores final where import_id = ${importId} and id >= ${fromId}`;
      const [counts = [0, 0]] = await server.select<[number, number]>(
        `select count(), countIf(${isUnmatchedSql(own)}) ${own}`,
      );
      return counts;
    },
  };
}

async function insertsFor(database: Database, state: State, changes: Changes): Promise<Inserts> {
  const inserts = new Inserts({ ...state, ledger: changes.state });
  for (const entry of changes.forgotten) inserts.put("forgotten", { ...entry });
  for (const id of changes.droppedImports) inserts.remove("imports", { id });
  for (const row of changes.imports)
    inserts.put("imports", { id: row.id, sender_day: row.sender_day?.toWellFormed() ?? "", body: wellFormedJson(row) });
  for (const { id, importId } of changes.droppedReads) inserts.remove("passes", { id, import_id: importId });
  for (const read of changes.reads) {
    const { id, importId, firstId, cacheKey = "" } = read;
    inserts.put("passes", {
      id,
      import_id: importId,
      first_id: firstId,
      cache_key: cacheKey,
      body: JSON.stringify(read),
    });
  }
  const keyOfScore = ({ conversation, name, importId }: StoredScore) => ({
    key: numericDigestOf(conversation),
    conversation: conversation.toWellFormed(),
    name: name.toWellFormed(),
    import_id: importId,
  });
  for (const score of changes.droppedScores) inserts.remove("scores", keyOfScore(score));
  for (const score of changes.scores)
    inserts.put("scores", { ...keyOfScore(score), id: score.id, task: score.task ?? "", value: score.value });
  for (const [key, wanted, group_id] of changes.links) inserts.add("links", { key, wanted, group_id });
  for (const { before, after } of changes.copies) {
    if (before && before.groupId !== after?.groupId)
      inserts.remove("copies", { group_id: before.groupId, id: before.id });
    if (!after) continue;
    const { id, groupId, response, occurrences, body } = after;
    inserts.put("copies", {
      ...{ group_id: groupId, id, response, is_run: Number(body.startsWith(RUN_OPENING)), body },
      pass_ids: occurrences.map(([readId]) => readId),
      holdings: JSON.stringify(occurrences),
    });
  }
  if (changes.conversations.length > 0) await changeConversations(database, inserts, changes.conversations);
  return inserts;
}

/** `ready` makes the database, or migrates it. Every call begins there, so the store comes up whenever ClickHouse does. */
export function clickHouseGroups(database: Database, ready: () => Promise<void>): GroupStore {
  const { server } = database;
  const writing = (work: (state: State) => Promise<void>) => ready().then(() => database.writing(work));
  return {
    // ClickHouse takes a few large inserts far better than many small ones.
    copiesPerWrite: 10_000,
    read: (work) => ready().then(async () => work(groupReader(server, (await database.stateToRead()).ledger))),
    write: (work) =>
      writing(async (state) => {
        const changes = await work(groupReader(server, state.ledger));
        if (changes) await database.send(await insertsFor(database, state, changes));
      }),
    clearDerived: (isWanted) =>
      writing(async (state) => {
        if (!isWanted(state.ledger)) return;
        for (const table of ["totals", "usage_rows", "timelines", "advisor_calls", "links"] as const)
          await database.alter(table, "truncate table TABLE sync");
        await database.send(new Inserts({ ...state, writesToTotals: 0, manyValued: [] }));
      }),
    sweep: (erase) =>
      writing(async (state) => {
        if (!erase) return;
        const inserts = new Inserts(state);
        await rekeyTotals(server, inserts);
        await database.send(inserts);
        await database.dropReplacedRows([
          "imports",
          "passes",
          "copies",
          "scores",
          "timelines",
          "usage_rows",
          "advisor_calls",
          "totals",
        ]);
        // A merge keeps the row that says "deleted", and a score's has its names in its key.
        await database.alter("scores", "alter table TABLE delete where deleted = 1 settings mutations_sync = 2");
      }),
    // No cost is stored, so a new price rewrites nothing.
    refresh: async () => {},
  };
}
