import { ascending, groupBy } from "@/lib/collections";
import type { FoundResponse, Origin } from "@/lib/query/usage-store";
import { derive } from "@/lib/usage/derive";
import { loggedIdOf } from "@/lib/usage/derive/identity";
import { keyOf } from "@/lib/usage/derive/links";
import type { GroupCopy, Write } from "./write";

/** How many of the places where a response was logged are listed. */
const MOST_ORIGINS = 100;

/**
 * Finds a response by its own id, or by one that a copy was logged under. The merged record is not stored, so the
 * response's group is derived again.
 */
export async function findResponse(write: Write, id: string): Promise<FoundResponse | undefined> {
  const links = await write.reader.findLinks([], [keyOf(id), keyOf(loggedIdOf(id))]);
  for (const { copies } of await write.loadGroups([...new Set(links.map(([, , groupId]) => groupId))])) {
    const records = derive(copies, write.book).flatMap(({ name, records: own }) =>
      own.map((record) => ({ ...record, conversation: name })),
    );
    const found =
      records.find((record) => record.id === id) ??
      records.findLast((record) => record.copies.some((copy) => copy.record.id === id));
    if (found) return { ...found, origins: await originsOf(write, found.copies as GroupCopy[]) };
  }
  return undefined;
}

async function originsOf(write: Write, copies: GroupCopy[]): Promise<Origin[]> {
  const places = copies
    .flatMap(({ occurrences }) => occurrences)
    .flatMap(([readId, line, entry]) =>
      write.sharesOf(readId).map(({ importId, name }) => ({ importId, file: entry ? `${name}/${entry}` : name, line })),
    )
    .sort(
      (a, b) => a.importId - b.importId || ascending(a.file, b.file) || (a.line ?? Infinity) - (b.line ?? Infinity),
    );
  const firsts = [...groupBy(places, ({ importId, file }) => `${importId} ${file}`).values()].slice(0, MOST_ORIGINS);
  const imports = await write.reader.findImports({ ids: firsts.map(([{ importId }]) => importId) });
  return firsts.flatMap(([{ importId, file, line }]) =>
    imports
      .filter(({ id }) => id === importId)
      .map(({ via, started_at }) => ({ import_id: importId, via, imported_at: started_at, file, line })),
  );
}
