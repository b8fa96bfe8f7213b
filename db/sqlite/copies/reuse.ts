import { linkKeysOf } from "@/db/common/link-keys";
import type { Connection } from "@/db/connection";
import type { ImportDefaults } from "@/lib/usage/record";
import { recordIn } from "@/lib/usage/record-body";
import { COPIES_OF_PASSES } from "./holdings";
import { link } from "./linking";

/** True where an import gave the pass these same defaults, and no import has given anything others since. */
const ARE_IN_FORCE = `select not exists (select 1 from holdings where defaults is not null) and not exists (
    select 1 from import_passes where defaults is not null and defaults != :defaults and rank > latest.rank)
  from import_passes latest where pass_id = :passId and defaults = :defaults order by rank desc limit 1`;

/** Has the copies of a file that is not read again take a new import's defaults before that import ends. */
export function applyDefaults(connection: Connection, importId: number, passId: number, values: ImportDefaults) {
  if (
    connection
      .statement(ARE_IN_FORCE)
      .pluck()
      .get({ passId, defaults: JSON.stringify(values) })
  )
    return;
  const held = `from copies where id in (${COPIES_OF_PASSES})`;
  const passIds = JSON.stringify([passId]);
  if (values.conversation) {
    const rows = connection.statement(`select id, group_id, body ${held}`).raw().all(passIds) as [
      number,
      number,
      string,
    ][];
    const arrivals = rows.flatMap(([id, groupId, body]) => {
      const record = recordIn(body);
      return record.conversation ? [] : { id, groupId, links: linkKeysOf({ record, defaults: [{ rank: 0, values }] }) };
    });
    link(connection, arrivals);
  }
  connection
    .statement(`insert or replace into stale_groups select distinct group_id, ?, 0 ${held}`)
    .run(importId, passIds);
}
