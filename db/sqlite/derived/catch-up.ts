import { addChanges } from "@/db/common/derived";
import { linkKeysOf } from "@/db/common/link-keys";
import type { Connection } from "@/db/connection";
import { putSetting, readSetting } from "@/db/settings/values";
import { defaultsFinder } from "@/db/sqlite/copies/holdings";
import { link } from "@/db/sqlite/copies/linking";
import { findImport } from "@/db/sqlite/imports";
import { DERIVE_VERSION } from "@/lib/usage/derive";
import { recordIn } from "@/lib/usage/record-body";
import { COPIES_PER_WRITE, Deriver } from "./deriver";
import { isRankedAtCurrentPrices, rerankIfRepriced } from "./ranks";

export const DERIVED_TABLES =
  "links wanted_links stale_groups kinds setups names dimension_values conversations timelines usage_rows calls totals".split(
    " ",
  );
/** Stands where an import's id would, on the groups that are derived again for a new version. */
const NO_IMPORT = 0;

/**
 * Derives all again after a change of version, and finishes what a killed import left. Each step is a transaction
 * that leaves the rest marked as still to do, so any process can take over from one that was killed.
 */
export async function catchUp(connection: Connection, onProgress?: (share: number) => void) {
  const isCurrent = () => readSetting(connection, "derive_version") === String(DERIVE_VERSION);
  if (!isCurrent()) await connection.write(() => isCurrent() || forgetDerived(connection));
  const hasUnlinked = () => connection.statement("select 1 from copies where group_id is null").get() !== undefined;
  while (hasUnlinked()) {
    const share = await connection.writeAhead(() => linkNextCopies(connection));
    onProgress?.(share);
  }
  await deriveAbandoned(connection);
  if (!isRankedAtCurrentPrices(connection)) await connection.write(() => rerankIfRepriced(connection));
}

/** Derives the groups that an import left for its end and, being killed, never came to. */
export async function deriveAbandoned(connection: Connection) {
  const waitingFor = connection.statement("select distinct import_id from stale_groups").pluck().all() as number[];
  const abandoned = waitingFor.filter((id) => findImport(connection, id)?.status !== "running");
  if (abandoned.length > 0) await deriveStale(connection, abandoned);
}

function forgetDerived(connection: Connection) {
  connection.sqlite.exec(`${DERIVED_TABLES.map((table) => `delete from ${table};`).join("")}
    update copies set group_id = null where group_id is not null`);
  putSetting(connection, "many_valued", undefined);
  putSetting(connection, "linked_up_to", undefined);
  putSetting(connection, "derive_version", String(DERIVE_VERSION));
  // With no conversations there is nothing to sort, and those to come are ranked as they are written.
  rerankIfRepriced(connection);
}

/** Returns the share of all copies that has been linked. */
function linkNextCopies(connection: Connection): number {
  const first = Number(readSetting(connection, "linked_up_to") ?? 0);
  const rows = connection
    .statement(
      `select id, body from copies not indexed where id > ? and group_id is null order by id limit ${COPIES_PER_WRITE}`,
    )
    .raw()
    .all(first) as [number, string][];
  const defaultsOf = defaultsFinder(connection);
  const arrivals = rows.map(([id, body]) => ({
    id,
    links: linkKeysOf({ record: recordIn(body), defaults: defaultsOf(id) }),
  }));
  const groups = link(connection, arrivals);
  const join = connection.statement("update copies set group_id = ? where id = ?");
  for (const { groupId, members } of groups) for (const { id } of members) join.run(groupId, id);
  const deriver = new Deriver(connection, { importId: NO_IMPORT, countsChanges: false });
  for (const { groupId, members } of groups) deriver.noteChanges(groupId, members.length);
  deriver.finish();
  const last = rows.at(-1)?.[0];
  putSetting(connection, "linked_up_to", last?.toString());
  return last ? last / (connection.statement("select max(id) from copies").pluck().get() as number) : 1;
}

/** Derives the groups that wait for some imports, and resolves to what that changed. */
export async function deriveStale(connection: Connection, importIds: number[], countsChanges = false) {
  const counts = { added: 0, changed: 0 };
  const isAnyWaiting = connection.statement(
    "select 1 from stale_groups where import_id in (select value from json_each(?))",
  );
  while (isAnyWaiting.get(JSON.stringify(importIds))) {
    const more = await connection.writeAhead(() => {
      const deriver = new Deriver(connection, { importId: NO_IMPORT, countsChanges });
      deriver.deriveStale(importIds);
      deriver.finish();
      return deriver.counts;
    });
    addChanges(counts, more);
  }
  return counts;
}
