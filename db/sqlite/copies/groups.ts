import type { Connection } from "@/db/connection";
import type { Copy } from "@/lib/usage/copy";
import { recordIn } from "@/lib/usage/record-body";

export interface StoredCopy extends Copy {
  id: number;
  response: number | null;
}

export function copiesIn(
  connection: Connection,
  groupId: number,
  defaultsOf: (copyId: number) => Copy["defaults"],
): StoredCopy[] {
  const rows = connection.statement("select id, response, body from copies where group_id = ?").raw().all(groupId);
  return (rows as [number, number | null, string][]).map(([id, response, body]) => ({
    id,
    response,
    record: recordIn(body),
    defaults: defaultsOf(id),
  }));
}

export const sizeOfGroup = (connection: Connection, groupId: number) =>
  connection.statement("select count(*) from copies where group_id = ?").pluck().get(groupId) as number;

/** The group that has each of the keys, where one does. */
export function groupsWith(connection: Connection, keys: number[]): Map<number, number> {
  const found = connection
    .statement(
      "select links.key, group_id from json_each(?) cross join links on links.key = value cross join copies on copies.id = copy_id",
    )
    .raw()
    .all(JSON.stringify(keys));
  return new Map(found as [number, number][]);
}

/** Makes one group of several, and returns it. The largest keeps its id, so that the fewest rows change. */
export function mergeGroups(connection: Connection, groupIds: number[]): number {
  if (groupIds.length === 1) return groupIds[0] as number;
  const [kept, ...others] = groupIds
    .map((id) => ({ id, size: sizeOfGroup(connection, id) }))
    .sort((a, b) => b.size - a.size)
    .map(({ id }) => id);
  for (const other of others) {
    connection.statement("update copies set group_id = ? where group_id = ?").run(kept, other);
    connection.statement("update conversations set group_id = ? where group_id = ?").run(kept, other);
    connection.statement("delete from stale_groups where group_id = ?").run(other);
  }
  return kept as number;
}
