import { groupBy } from "@/lib/collections";
import type { Selection } from "@/lib/query/selection";
import { UNDATED } from "@/lib/query/selection";
import type { DerivedRecord } from "@/lib/usage/derive";
import { derive } from "@/lib/usage/derive";
import { isPrunedRun, tombstonesFor } from "@/lib/usage/derive/runs/tombstones";
import { bodyOf, recordIn } from "@/lib/usage/record-body";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import { withStatus } from "./imports";
import type { Derived } from "./settle";
import type { Group, GroupCopy, Write } from "./write";

const recordsOf = <One extends StoredRecord>(derived: StoredConversation<One>[]) =>
  derived.flatMap(({ records }) => records);
const isOlder = ({ time }: StoredRecord, moment: number) => time !== null && time < moment;

/** A group goes once all that is dated in it is older than the moment. One with nothing dated has no age, and stays. */
export function isPrunedAt(derived: StoredConversation[], moment: number): boolean {
  const dated = recordsOf(derived).filter(({ time }) => time !== null);
  return dated.length > 0 && dated.every((record) => isOlder(record, moment));
}

/**
 * Takes out of a group what has been pruned, and derives the rest. A group that was stored with both old and new
 * responses stays whole, but nothing old is added to any group.
 */
export function withoutPruned(write: Write, group: Group, derived: Derived): Derived {
  const { prunedBefore } = write.state;
  if (!prunedBefore) return derived;
  const earlier = group.copies.filter(({ record }) => record.kind === "tombstone");
  const tombstones = earlier.map(({ record }) => record);
  const isBack = (record: DerivedRecord) => tombstones.length > 0 && isPrunedRun(record, tombstones);
  const old = recordsOf(derived).filter((record) => isOlder(record, prunedBefore) || isBack(record));
  if (old.length === 0) return derived;
  const copiesOf = (records: DerivedRecord[]) => records.flatMap(({ copies }) => copies as GroupCopy[]);
  const isWhole = isPrunedAt(derived, prunedBefore);
  const staysWhole = !isWhole && copiesOf(old).some(({ stored }) => stored?.response);
  const pruned = isWhole ? recordsOf(derived) : old;
  const going = new Set(copiesOf(pruned).flatMap(({ id, stored }) => (staysWhole && stored ? [] : id)));
  if (going.size === 0) return derived;

  if (!staysWhole) {
    const bodies = new Set(
      tombstonesFor(
        pruned.filter((record) => !isBack(record)),
        tombstones,
      ).map(bodyOf),
    );
    for (const { id, body } of earlier) if (!bodies.delete(body)) going.add(id);
    for (const body of bodies)
      group.copies.push({
        id: write.nextId(),
        body,
        record: recordIn(body),
        occurrences: [],
        response: 0,
        defaults: [],
      });
  }
  for (const { id, stored } of group.copies) if (stored && going.has(id)) group.dropped.push(stored);
  group.copies = group.copies.filter(({ id }) => !going.has(id));
  return derive(group.copies, write.book);
}

/** The rows that are older than a moment. Every group that pruning takes has one. */
export const olderThan = (moment: number): Selection => ({
  ranges: [[UNDATED[1], moment]],
  isAllTime: false,
  where: [],
  teamRules: [],
});

/** Drops the scores of the conversations that a write drops. */
export async function dropScoresOfPruned(write: Write) {
  const conversations = write.changes.conversations.flatMap(({ before, after }) =>
    before && !after ? before.name : [],
  );
  if (conversations.length > 0) write.changes.droppedScores = await write.reader.findScores({ conversations });
}

/** A file's name, its bookmark and its import's options can name a person, so they go with the last copy of the file. */
export async function dropEmptyImports(write: Write) {
  const { reader, changes, state } = write;
  const empty = groupBy(await reader.findReads({ only: "without_copies" }), ({ importId }) => importId);
  for (const row of await reader.findImports({})) {
    const isOld = row.heartbeat_at < (state.prunedBefore as number);
    if (withStatus(row).status === "running" || !(isOld || empty.has(row.id))) continue;
    const own = empty.get(row.id) ?? [];
    for (const read of own) changes.droppedReads.push(read);
    const hasReads = (await reader.findReads({ importId: row.id, limit: own.length + 1 })).length > own.length;
    if (hasReads || (await reader.findScores({ importId: row.id, limit: 1 })).length > 0) continue;
    if (isOld) changes.droppedImports.push(row.id);
    else changes.imports.push({ ...row, given: null });
  }
}
