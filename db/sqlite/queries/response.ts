import type { Connection } from "@/db/connection";
import { copiesIn, groupsWith, type StoredCopy } from "@/db/sqlite/copies/groups";
import { defaultsFinder, originsOf } from "@/db/sqlite/copies/holdings";
import type { FoundResponse } from "@/lib/query/usage-store";
import { derive } from "@/lib/usage/derive";
import { loggedIdOf } from "@/lib/usage/derive/identity";

/** Derives its group afresh, since the merged record is not stored. */
export function findResponse(connection: Connection, id: string): FoundResponse | undefined {
  for (const groupId of groupsWith(connection, [id, loggedIdOf(id)]).values()) {
    for (const { name, records } of derive(copiesIn(connection, groupId, defaultsFinder(connection)))) {
      const found = records.find((record) => record.id === id);
      if (found)
        return {
          ...found,
          conversation: name,
          origins: originsOf(
            connection,
            (found.copies as StoredCopy[]).map((copy) => copy.id),
          ),
        };
    }
  }
  return undefined;
}
