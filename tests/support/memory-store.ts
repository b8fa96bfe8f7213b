// The ledger's port on plain maps. It shows how little a store must do, and lets the engine be tested without SQL.
import { firstState } from "@/lib/ledger/store";
import { valueIn } from "@/lib/usage/dimensions";
import { recordIn } from "@/lib/usage/record-body";

const byId = (a, b) => a.id - b.id;
const among = (values, value) => !values || values.includes(value);
const readKey = ({ id, importId }) => `${id} ${importId}`;
const scoreKey = ({ conversation, name, importId }) => JSON.stringify([conversation, name, importId]);

const isSelected = ({ ranges, where }, row) =>
  ranges.some(([start, end]) => (row.time ?? 0) >= start && (row.time ?? 0) < end) &&
  where.every(({ dimension, values }) => values.includes(valueIn(row, dimension)));

function readerOf(tables, state) {
  const all = (name) => structuredClone([...tables[name].values()]).sort(byId);
  const inReads = (ids) => (copy) => copy.occurrences.some(([readId]) => ids.includes(readId));
  const page = (rows, { after = 0, limit = Number.POSITIVE_INFINITY }) => {
    const ids = [...new Set(rows.map(({ id }) => id))].filter((id) => id > after).slice(0, limit);
    return rows.filter(({ id }) => ids.includes(id));
  };
  return {
    state: structuredClone(state),
    forgottenEntries: async () => all("forgotten"),
    findLinks: async (had, wanted) =>
      all("links").filter(([key, isWanted]) => had.includes(key) || (!isWanted && wanted.includes(key))),
    async countCopies(ids) {
      const sizes = new Map();
      for (const { groupId } of tables.copies.values())
        if (ids.includes(groupId)) sizes.set(groupId, (sizes.get(groupId) ?? 0) + 1);
      return sizes;
    },
    loadGroups: async (ids) => ({
      copies: all("copies").filter(({ groupId }) => ids.includes(groupId)),
      conversations: all("conversations")
        .filter(({ groupId }) => ids.includes(groupId))
        .map(({ id, groupId, name, records }) => ({ id, groupId, name, records: () => records })),
    }),
    async findGroups({ text, readIds, selection }, after, limit) {
      const matches = (copy) =>
        (!text && !readIds) ||
        (text && (copy.body + JSON.stringify(copy.occurrences)).includes(text)) ||
        (readIds && inReads(readIds)(copy));
      const found = selection
        ? all("conversations").filter(({ records }) =>
            records.some(({ rows }) => rows.some((row) => isSelected(selection, row))),
          )
        : all("copies").filter(matches);
      const ids = [...new Set(found.map(({ groupId }) => groupId))].sort((a, b) => a - b);
      return ids.filter((id) => id > after).slice(0, limit);
    },
    findImports: async ({ ids, senderDays, before = Number.POSITIVE_INFINITY, limit }) =>
      all("imports")
        .filter((row) => among(ids, row.id) && among(senderDays, row.sender_day) && row.id < before)
        .reverse()
        .slice(0, limit),
    async findReads({ ids, firstIds, importId, text, only, ...listing }) {
      const [reads, copies] = [all("reads"), all("copies")];
      const holdsText = (read) => reads.some((share) => share.id === read.id && JSON.stringify(share).includes(text));
      const kinds = {
        latest_of_each_file: (read) =>
          read.cacheKey && reads.findLast((one) => one.cacheKey === read.cacheKey).id === read.id,
        without_copies: (read) => !copies.some(inReads([read.id])),
      };
      const found = reads
        .filter(
          (read) => among(ids, read.id) && among(firstIds, read.firstId) && (!importId || read.importId === importId),
        )
        .filter((read) => (!text || holdsText(read)) && (!only || kinds[only](read)));
      return page(found, listing);
    },
    findScores: async ({ importId, conversations, ...listing }) =>
      page(
        all("scores").filter(
          (one) => (!importId || one.importId === importId) && among(conversations, one.conversation),
        ),
        listing,
      ),
    async countInReads(readIds) {
      const copies = all("copies").filter(inReads(readIds));
      return [
        new Set(copies.flatMap(({ response }) => response || [])).size,
        copies.filter(({ body }) => recordIn(body).kind === "run").length,
      ];
    },
    async countScores(importId, fromId) {
      const names = all("conversations").map(({ name }) => name);
      const scores = all("scores").filter((one) => one.importId === importId && one.id >= fromId);
      return [scores.length, scores.filter(({ conversation }) => !names.includes(conversation)).length];
    },
  };
}

/** Set `writesLeft` to make every later write fail, as a full disk or a kill would. */
export function memoryStore(copiesPerWrite = 3) {
  const names = ["copies", "conversations", "links", "imports", "reads", "scores", "forgotten"];
  const tables = Object.fromEntries(names.map((name) => [name, new Map()]));
  let state = firstState();
  let writing = Promise.resolve();

  function apply(changes) {
    if (store.writesLeft-- <= 0) throw new Error("The store is out of order.");
    store.commits++;
    const put = (name, keyOf, rows) => {
      for (const row of rows) tables[name].set(keyOf(row), structuredClone(row));
    };
    const drop = (name, keys) => {
      for (const key of keys) tables[name].delete(key);
    };
    state = structuredClone(changes.state);
    drop("imports", changes.droppedImports);
    drop("reads", changes.droppedReads.map(readKey));
    drop("scores", changes.droppedScores.map(scoreKey));
    for (const name of ["copies", "conversations"]) {
      drop(
        name,
        changes[name].flatMap(({ before }) => before?.id ?? []),
      );
      put(
        name,
        ({ id }) => id,
        changes[name].flatMap(({ after }) => (after ? withoutCopies(after) : [])),
      );
    }
    put("imports", ({ id }) => id, changes.imports);
    put("reads", readKey, changes.reads);
    put("scores", scoreKey, changes.scores);
    put("links", String, changes.links);
    put("forgotten", JSON.stringify, changes.forgotten);
  }

  const store = {
    tables,
    copiesPerWrite,
    commits: 0,
    writesLeft: Number.POSITIVE_INFINITY,
    read: (work) => work(readerOf(tables, state)),
    write(work) {
      const done = writing.then(async () => {
        const changes = await work(readerOf(tables, state));
        if (changes) apply(changes);
      });
      writing = done.catch(() => {});
      return done;
    },
    async clearDerived(isWanted) {
      if (isWanted(state)) for (const name of ["conversations", "links"]) tables[name].clear();
    },
    sweep: async () => {},
    refresh: async () => {},
  };
  return store;
}

/** A derived record comes with the copies behind it, which are stored apart. */
const withoutCopies = (row) =>
  row.records ? { ...row, records: row.records.map(({ copies, merged, ...rest }) => rest) } : row;
