import { COPIES_PER_WRITE, settle } from "@/db/clickhouse/derived/deriver";
import type { Parameters } from "@/db/clickhouse/parameters";
import type { Write } from "@/db/clickhouse/write";
import { addChanges, type Changes } from "@/db/common/derived";
import { type Group, Holders, loadGroups } from "./groups";

const GROUPS_AT_ONCE = 200_000;

interface Visit {
  /** SQL that some copy of each group to visit meets. */
  where: string;
  parameters?: Parameters;
  /** An import that no longer counts. */
  without?: number;
  /** Changes a group before it is derived. */
  prepare?(group: Group, holders: Holders): void;
  onProgress?(share: number): void;
}

/** Derives stored groups again for the task under way, a write at a time. Each write notes how far the task has come. */
export async function revisit(write: Write, { where, parameters, without, prepare, onProgress }: Visit) {
  const { database, state } = write;
  const task = state.task as NonNullable<typeof state.task>;
  const changes: Changes = { added: 0, changed: 0 };
  for (;;) {
    // Replaced rows may bring in a group that needs no visit, which does no harm.
    const found = await database.server.select<[id: number, copies: number]>(
      `select group_id, count() from copies where group_id > ${task.after} and ${where}
      group by group_id order by group_id limit ${GROUPS_AT_ONCE}`,
      parameters,
    );
    if (found.length === 0) return changes;
    for (const ids of inWrites(found)) {
      const holders = new Holders(database.server, await database.forgotten(state), { without });
      const groups = await loadGroups(database.server, ids);
      await holders.giveDefaults(groups.flatMap(({ copies }) => copies));
      for (const group of groups) prepare?.(group, holders);
      addChanges(changes, await settle(write, holders, groups, { mayRelabel: task.name === "relabel" }));
      task.after = ids.at(-1) as number;
      await write.commit();
      onProgress?.(task.after / state.lastId);
    }
  }
}

/** One copy that matches can stand for a large group, so the number of groups is bounded too. */
function* inWrites(groups: [id: number, copies: number][]) {
  let [ids, size] = [[] as number[], 0];
  for (const [id, copies] of groups) {
    ids.push(id);
    size += Math.max(copies, 10);
    if (size < COPIES_PER_WRITE) continue;
    yield ids;
    [ids, size] = [[], 0];
  }
  if (ids.length > 0) yield ids;
}
