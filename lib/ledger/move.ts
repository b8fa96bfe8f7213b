import { inWrites } from "./jobs";
import { link } from "./linking";
import { settle } from "./settle";
import type { LedgerState } from "./store";
import type { Writer } from "./write";

const ROWS_AT_ONCE = 20_000;

/** Differs after any import, removal, pruning or `forget`, since each takes a new id. */
export const fingerprintOf = ({ lastId, lastImportId, jobs }: LedgerState) =>
  `${lastId} ${lastImportId} ${jobs.length}`;

/** Copies the state, forgotten values, imports, file reads and scores. Rows replace equal ones, so a rerun is safe. */
async function copyAllButGroups(source: Writer, target: Writer, fingerprint: string) {
  const { state, forgotten, imports } = await source.store.read(async (reader) => ({
    state: reader.state,
    forgotten: await reader.forgottenEntries(),
    imports: await reader.findImports({}),
  }));
  await target.write((write) => {
    Object.assign(write.state, state, { move: { after: 0, source: fingerprint }, prunedBefore: undefined });
    Object.assign(write.changes, { forgotten, imports });
  });
  for (const list of ["reads", "scores"] as const) {
    for (let after: number | undefined = 0; after !== undefined; ) {
      const page = { after, limit: ROWS_AT_ONCE };
      const rows: { id: number }[] = await source.store.read<{ id: number }[]>((reader) =>
        list === "reads" ? reader.findReads(page) : reader.findScores(page),
      );
      await target.write(({ changes }) => Object.assign(changes, { [list]: rows }));
      after = rows.at(-1)?.id;
    }
  }
}

/** Copies all that the logs said to another store, which derives it. It goes on from where an earlier call broke off. */
export async function copyGroups(
  source: Writer,
  target: Writer,
  fingerprint: string,
  onProgress: (share: number) => void,
) {
  let after = (await target.store.read(async ({ state }) => state.move?.after)) ?? 0;
  if (after === 0) await copyAllButGroups(source, target, fingerprint);
  for (;;) {
    const ids = await source.store.read((reader) => reader.findGroups({}, after, 10 * ROWS_AT_ONCE));
    if (ids.length === 0) break;
    for await (const some of inWrites({ ...source.store, copiesPerWrite: ROWS_AT_ONCE }, ids)) {
      const loaded = await source.read((write) => write.loadGroups(some));
      // Conversations keep their ids, which settle the order of lists.
      const conversationIds = new Map(
        loaded.flatMap(({ written }) => written.map(({ name, id }) => [name, id] as const)),
      );
      const groups = loaded.map(({ id, copies }) => ({
        id,
        copies: copies.map((copy) => ({ ...copy, stored: undefined })),
        dropped: [],
        written: [],
      }));
      after = some.at(-1) as number;
      const share = await target.write(async (write) => {
        settle(write, (await link(write, groups)).whole, undefined, conversationIds);
        write.state.move = { after, source: fingerprint };
        return after / write.state.lastId;
      });
      onProgress(share);
    }
  }
  // This comes last, since the old responses of a group that pruning kept whole would be refused as new ones.
  const { prunedBefore } = await source.store.read(async ({ state }) => state);
  await target.write(({ state }) => Object.assign(state, { prunedBefore }));
}
