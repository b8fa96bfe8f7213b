import { numbers, type Parameters } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import type { Write } from "@/db/clickhouse/write";
import type { Bookmark, EarlierPass } from "@/lib/ingest/types";
import type { ImportDefaults } from "@/lib/usage/record";

/** One import's hold on a pass over a file, or over what was appended to it since the `baseId` pass. */
export interface Pass {
  id: number;
  importId: number;
  /** Orders imports by when they began, and the batches of a live one among them. */
  rank: number;
  defaults?: ImportDefaults;
  name: string;
  baseId?: number;
  /** The pass that began the file. */
  firstId: number;
  /** Both are set once the file has been read to its end. */
  cacheKey?: string;
  bookmark?: Bookmark;
}

export async function passesWhere(server: Server, condition: string, parameters?: Parameters): Promise<Pass[]> {
  const bodies = await server.column<string>(`select body from passes final where ${condition}`, parameters);
  return bodies.map((body) => JSON.parse(body));
}

export const passesNumbered = async (server: Server, ids: Set<number>) =>
  ids.size > 0 ? passesWhere(server, `id in ${numbers(ids)}`) : [];

export function putPass(write: Write, pass: Pass) {
  const { id, importId, firstId, cacheKey = "" } = pass;
  write.put("passes", { id, import_id: importId, first_id: firstId, cache_key: cacheKey, body: JSON.stringify(pass) });
}

/** The latest whole pass over each file, by its cache key. One query for each file would take far longer. */
export async function latestPasses(server: Server): Promise<Map<string, EarlierPass>> {
  const rows = await server.select<[string, number, string]>(`select cache_key, max(id),
    argMax(JSONExtractRaw(body, 'bookmark'), id) from passes final where cache_key != '' group by cache_key`);
  return new Map(rows.map(([cacheKey, id, bookmark]) => [cacheKey, { id, bookmark: JSON.parse(bookmark) }]));
}

/** Some passes and all that they build on. Undefined where one of them is gone. */
export async function withLineage(server: Server, ids: number[]): Promise<Pass[] | undefined> {
  const related = await passesWhere(
    server,
    `first_id global in (select first_id from passes final where id in ${numbers(ids)}) limit 1 by id`,
  );
  const byId = new Map(related.map((pass) => [pass.id, pass]));
  if (!ids.every((id) => byId.has(id))) return undefined;
  const lineage = new Set(ids.map((id) => byId.get(id) as Pass));
  for (const { baseId = 0 } of lineage) if (byId.has(baseId)) lineage.add(byId.get(baseId) as Pass);
  return [...lineage];
}
