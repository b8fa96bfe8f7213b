import type { Connection } from "@/db/connection";
import { copiesIn, groupsWith, type StoredCopy } from "@/db/sqlite/copies/groups";
import { defaultsFinder, originsOf } from "@/db/sqlite/copies/holdings";
import type { FoundResponse } from "@/lib/query/usage-store";
import { derive } from "@/lib/usage/derive";
import { loggedIdOf } from "@/lib/usage/derive/identity";

/** Derives its group afresh, since the merged record is not stored. */
export function findResponse(connection: Connection, id: string): FoundResponse | undefined {
  for (const groupId of groupsWith(connection, [id, loggedIdOf(id)]).values()) {
    const records = derive(copiesIn(connection, groupId, defaultsFinder(connection))).flatMap(
      ({ name, records: own }) => own.map((record) => ({ ...record, conversation: name })),
    );
    const found =
      records.find((record) => record.id === id) ??
      records.findLast(({ copies }) => copies.some(({ record }) => record.id === id));
    const copyIds = ((found?.copies ?? []) as StoredCopy[]).map((copy) => copy.id);
    if (found) return { ...found, origins: originsOf(connection, copyIds) };
  }
  return undefined;
}
