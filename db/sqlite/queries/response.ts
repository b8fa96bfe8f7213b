import { responseAmong } from "@/db/common/copies";
import { keyOf } from "@/db/common/link-keys";
import type { Connection } from "@/db/connection";
import { copiesIn, groupsWith, type StoredCopy } from "@/db/sqlite/copies/groups";
import { defaultsFinder, originsOf } from "@/db/sqlite/copies/holdings";
import type { FoundResponse } from "@/lib/query/usage-store";
import { loggedIdOf } from "@/lib/usage/derive/identity";

export function findResponse(connection: Connection, id: string): FoundResponse | undefined {
  for (const groupId of groupsWith(connection, [id, loggedIdOf(id)].map(keyOf)).values()) {
    const found = responseAmong(copiesIn(connection, groupId, defaultsFinder(connection)), id);
    const copyIds = ((found?.copies ?? []) as StoredCopy[]).map((copy) => copy.id);
    if (found) return { ...found, origins: originsOf(connection, copyIds) };
  }
  return undefined;
}
