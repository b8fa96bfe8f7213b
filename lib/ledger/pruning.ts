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
import type { LedgerState } from "./store";
import type { Group, GroupCopy, Write } from "./write";

const recordsOf = <One extends StoredRecord>(derived: StoredConversation<One>[]) =>
  derived.flatMap(({ records }) => records);
const isOlder = ({ time }: StoredRecord, moment: number) => time !== null && time < moment;
const copiesOf = (records: DerivedRecord[]) => records.flatMap(({ copies }) => copies as GroupCopy[]);

/**
 * Splits a group into families, which are pruned whole or not at all. A family is one conversation, or all of the
 * group's Claude Code sessions, since those share running totals.
 */
export function familiesIn<One extends StoredConversation>(group: One[]): One[][] {
  const isSession = ({ records }: One) =>
    records.some(({ kind, rows }) => kind !== "response" || rows[0]?.labels.source === "claude_code");
  return [...groupBy(group, (one) => isSession(one) || one).values()];
}

/** A family goes once all that is dated in it is older than the moment. One with nothing dated has no age, and stays. */
export function isPrunedAt(family: StoredConversation[], moment: number): boolean {
  const dated = recordsOf(family).filter(({ time }) => time !== null);
  return dated.length > 0 && dated.every((record) => isOlder(record, moment));
}

/**
 * Takes out of a group what has been pruned, and derives the rest. A family that had both old and new responses when
 * it was pruned stays whole, but nothing old is added to any.
 */
export function withoutPruned(
  write: Write,
  group: Group,
  derived: Derived,
  onRefused: (copies: GroupCopy[]) => void,
): Derived {
  const { prunedBefore, prunedAtId = 0 } = write.state;
  if (!prunedBefore) return derived;
  const earlier = group.copies.filter(({ record }) => record.kind === "tombstone");
  const tombstones = earlier.map(({ record }) => record);
  const isBack = (record: DerivedRecord) => tombstones.length > 0 && isPrunedRun(record, tombstones);
  const wasThere = ({ id }: GroupCopy) => id <= prunedAtId;
  const going = new Set<number>();
  const buried: DerivedRecord[] = [];
  for (const family of familiesIn(derived)) {
    const records = recordsOf(family);
    const old = records.filter((record) => isOlder(record, prunedBefore) || isBack(record));
    const hadOld = copiesOf(old).some(wasThere);
    // An old response that arrives late must not take stored, undated ones with it.
    const goesWhole = isPrunedAt(family, prunedBefore) && (hadOld || !copiesOf(records).some(({ stored }) => stored));
    const staysWhole = hadOld && !goesWhole;
    for (const record of goesWhole ? records : old) {
      const copies = copiesOf([record]);
      for (const copy of copies) if (!(staysWhole && wasThere(copy))) going.add(copy.id);
      if (!staysWhole && !isBack(record)) buried.push(record);
      if (record.kind === "response" && !copies.some(wasThere)) onRefused(copies);
    }
  }
  if (going.size === 0) return derived;

  const bodies = new Set(tombstonesFor(buried, tombstones).map(bodyOf));
  for (const { id, body } of earlier) if (!bodies.delete(body)) going.add(id);
  for (const body of bodies)
    group.copies.push({ id: write.nextId(), body, record: recordIn(body), occurrences: [], response: 0, defaults: [] });
  for (const { id, stored } of group.copies) if (stored && going.has(id)) group.dropped.push(stored);
  group.copies = group.copies.filter(({ id }) => !going.has(id));
  return derive(group.copies, write.book);
}

/** Notes from when usage is kept, and which copies were there by then. */
export function keepFrom(state: LedgerState, moment: number) {
  state.prunedBefore = Math.max(moment, state.prunedBefore ?? 0);
  state.prunedAtId = state.lastId;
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
  const withoutCopies = await reader.findReads({ only: "without_copies" });
  const emptyIds = new Set(withoutCopies.map(({ id }) => id));
  // Each read of a growing file leads to the one before, so they go only all together.
  const related = await reader.findReads({ firstIds: withoutCopies.map(({ firstId }) => firstId) });
  const inUse = new Set(related.flatMap(({ id, firstId }) => (emptyIds.has(id) ? [] : firstId)));
  const empty = groupBy(
    withoutCopies.filter(({ firstId }) => !inUse.has(firstId)),
    ({ importId }) => importId,
  );
  for (const row of await reader.findImports({})) {
    const isOld = row.heartbeat_at < (state.prunedBefore as number);
    if (withStatus(row).status === "running" || !(isOld || empty.has(row.id))) continue;
    const own = empty.get(row.id) ?? [];
    for (const read of own) changes.droppedReads.push(read);
    const hasReads = (await reader.findReads({ importId: row.id, limit: own.length + 1 })).length > own.length;
    if (hasReads || (await reader.findScores({ importId: row.id, limit: 1 })).length > 0) continue;
    if (isOld) changes.droppedImports.push(row.id);
    else changes.imports.push({ ...row, given: null, name: row.via === "live" ? row.name : "pruned logs" });
  }
}
