import type { Sender } from "@/lib/query/usage-store";
import type { Connection } from "../connection";
import { lastResponseOf } from "./copies/holdings";
import { findImport } from "./imports";

export function listSenders(connection: Connection): Sender[] {
  const rows = connection
    .statement(`select name, max(id) as latestId, min(started_at) as firstHeardAt, max(heartbeat_at) as lastHeardAt
      from imports where via = 'live' group by name order by lastHeardAt desc`)
    .all() as (Pick<Sender, "name" | "firstHeardAt" | "lastHeardAt"> & { latestId: number })[];
  return rows.map(({ latestId, ...sender }) => ({
    ...sender,
    latestImport: findImport(connection, latestId) as Sender["latestImport"],
    lastResponseId: lastResponseOf(connection, latestId),
  }));
}
