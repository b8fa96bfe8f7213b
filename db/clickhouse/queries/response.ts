import { type HeldCopy, Holders, loadGroups } from "@/db/clickhouse/copies/groups";
import { linksTo } from "@/db/clickhouse/copies/linking";
import type { Database } from "@/db/clickhouse/database";
import { importsNumbered } from "@/db/clickhouse/imports";
import type { Server } from "@/db/clickhouse/server";
import type { State } from "@/db/clickhouse/state";
import { MOST_ORIGINS, responseAmong } from "@/db/common/copies";
import { keyOf } from "@/db/common/link-keys";
import { ascending, groupBy } from "@/lib/collections";
import type { Origin } from "@/lib/query/usage-store";
import { loggedIdOf } from "@/lib/usage/derive/identity";

export async function findResponse(database: Database, state: State, id: string) {
  const { server } = database;
  const links = await linksTo(server, [keyOf(id), keyOf(loggedIdOf(id))]);
  const holders = new Holders(server, await database.forgotten(state));
  for (const { copies } of await loadGroups(
    server,
    links.flatMap(([, wanted, groupId]) => (wanted ? [] : groupId)),
  )) {
    await holders.giveDefaults(copies);
    const found = responseAmong(copies, id);
    if (found) return { ...found, origins: await originsOf(server, holders, found.copies as HeldCopy[]) };
  }
  return undefined;
}

async function originsOf(server: Server, holders: Holders, copies: HeldCopy[]): Promise<Origin[]> {
  const places = copies
    .flatMap(({ holdings }) => holdings)
    .flatMap(([passId, line, entry]) =>
      holders.of(passId).map(({ importId, name }) => ({ importId, file: entry ? `${name}/${entry}` : name, line })),
    )
    .sort(
      (a, b) => a.importId - b.importId || ascending(a.file, b.file) || (a.line ?? Infinity) - (b.line ?? Infinity),
    );
  const firsts = [...groupBy(places, ({ importId, file }) => `${importId} ${file}`).values()].slice(0, MOST_ORIGINS);
  const imports = await importsNumbered(server, new Set(firsts.map(([{ importId }]) => importId)));
  return firsts.flatMap(([{ importId, file, line }]) =>
    imports
      .filter(({ id }) => id === importId)
      .map(({ via, started_at }) => ({ import_id: importId, via, imported_at: started_at, file, line })),
  );
}
