import { type Sum, SumTable } from "@/db/clickhouse/derived/sums";
import { addToTotals, valuesIn, withoutManyValues } from "@/db/clickhouse/derived/totals";
import { importsWhere, putImport } from "@/db/clickhouse/imports";
import { Parameters } from "@/db/clickhouse/parameters";
import type { Write } from "@/db/clickhouse/write";
import { maskedImport } from "@/db/common/imports";
import { SUMMED } from "@/db/common/timeline";
import { isSameData } from "@/lib/collections";
import { maskedBookmark } from "@/lib/ingest/private-names";
import { keepingIds } from "@/lib/usage/derive/identity";
import type { Forgotten } from "@/lib/usage/forgotten";
import { bodyOf } from "@/lib/usage/record-body";
import { type Group, type HeldCopy, type Holding, isHeldBySql } from "./groups";
import { passesWhere, putPass } from "./passes";
import { revisit } from "./revisit";

const ROWS_AT_ONCE = 20_000;

/**
 * Takes the forgotten values out of all that is stored. The value itself is never written down, so whoever finishes
 * this for a process that was killed has only its hash, and must look at everything.
 */
export async function eraseForgotten(write: Write, value?: string) {
  const { database, state } = write;
  const { server } = database;
  const forgotten = await database.forgotten(state);
  const parameters = new Parameters();
  const sought = parameters.text(JSON.stringify(value ?? "").slice(1, -1));
  const holdsIt = (column: string) => `position(${column}, ${sought}) > 0`;

  // Their defaults may have given it to their copies. Without the value, every copy is visited anyway.
  const passIds = value
    ? await server.column<number>(
        `select id from passes final where position(body, concat('"', ${sought}, '"')) > 0`,
        parameters,
      )
    : [];
  await revisit(write, {
    where: `(${holdsIt("body")} or ${holdsIt("holdings")} or ${isHeldBySql(passIds)})`,
    parameters,
    prepare: (group) => mask(group, forgotten),
  });
  // Should one of the steps below break off, whoever takes over need not visit the remaining groups.
  if (state.task) state.task.after = state.lastId;
  await write.commit();

  for (let after = "(0, 0)"; ; ) {
    const where = `(id, import_id) > ${after} and ${holdsIt("body")} order by id, import_id limit ${ROWS_AT_ONCE}`;
    const passes = await passesWhere(server, where, parameters);
    const last = passes.at(-1);
    if (!last) break;
    for (const pass of passes) {
      const bookmark = pass.bookmark && maskedBookmark(pass.bookmark, forgotten);
      putPass(write, {
        ...pass,
        name: forgotten.scrubbed(pass.name),
        defaults: forgotten.masked(pass.defaults),
        bookmark,
      });
    }
    await write.commit();
    after = `(${last.id}, ${last.importId})`;
  }
  for (const row of await importsWhere(server, holdsIt("body"), parameters))
    putImport(write, maskedImport(row, forgotten));
  await write.commit();

  await cancelInTotals(write, forgotten);
  await database.dropReplacedRows(["imports", "passes", "copies", "conversations", "calls", "totals"]);
}

function mask(group: Group, forgotten: Forgotten) {
  const masked = keepingIds(group.copies, (record) => forgotten.masked(record));
  for (const [index, copy] of group.copies.entries()) {
    const { record } = masked[index] as HeldCopy;
    if (record !== copy.record) Object.assign(copy, { record, body: bodyOf(record) });
    copy.holdings = copy.holdings.map((holding): Holding => {
      const [passId, line, entry, given] = holding;
      const clean = [entry && forgotten.scrubbed(entry), forgotten.masked(given)] as const;
      return isSameData(clean, [entry, given]) ? holding : [passId, line, ...clean];
    });
  }
}

/** Rows from before a dimension left the key do not cancel against later ones until they have the same key. */
async function cancelInTotals(write: Write, forgotten: Forgotten) {
  const { server } = write.database;
  for (const labels of await server.column<string>("select distinct labels from totals where labels != ''")) {
    const kept = withoutManyValues(labels, write.state.manyValued);
    if (kept === labels || !valuesIn(labels).some((pair) => forgotten.has(...pair))) continue;
    const parameters = new Parameters();
    const sums = await server.select<Sum>(
      `select bucket, kind_id, labels, ${SUMMED.map((name) => `sum(${name})`)} from totals
      where labels = ${parameters.text(labels)} group by bucket, kind_id, labels`,
      parameters,
    );
    const moves = new SumTable();
    for (const sum of sums) {
      moves.add(sum[0], sum[1], labels, sum, -1);
      moves.add(sum[0], sum[1], kept, sum);
    }
    addToTotals(write, moves.sums);
    await write.commit();
  }
}
