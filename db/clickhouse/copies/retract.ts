import type { Write } from "@/db/clickhouse/write";
import { isHeldBySql } from "./groups";
import { revisit } from "./revisit";

const SCORES_PER_WRITE = 100_000;

/** Takes back all that only this import said, and its defaults. */
export async function retractImport(write: Write, importId: number) {
  const { server } = write.database;
  const passIds = await server.column<number>(`select id from passes final where import_id = ${importId}`);
  await revisit(write, {
    where: isHeldBySql(passIds),
    without: importId,
    prepare(group, holders) {
      for (const copy of group.copies) copy.holdings = copy.holdings.filter(([id]) => holders.of(id).length > 0);
      group.dropped = group.copies.filter(({ holdings }) => holdings.length === 0);
      group.copies = group.copies.filter(({ holdings }) => holdings.length > 0);
    },
  });
  const nextScores = () =>
    server.select<[number, string, string]>(
      `select key, conversation, name from scores final where import_id = ${importId} limit ${SCORES_PER_WRITE}`,
    );
  for (let scores = await nextScores(); scores.length > 0; scores = await nextScores()) {
    for (const [key, conversation, name] of scores)
      write.remove("scores", { key, conversation, name, import_id: importId });
    await write.commit();
  }
  for (const id of passIds) write.remove("passes", { id, import_id: importId });
  write.remove("imports", { id: importId });
}
