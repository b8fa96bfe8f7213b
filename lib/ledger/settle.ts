// Derives groups, and works out how the result differs from what is stored.

import { getOrCreate, isSameData } from "@/lib/collections";
import type { DerivedRecord } from "@/lib/usage/derive";
import { derive } from "@/lib/usage/derive";
import { countsAsResponse } from "@/lib/usage/row";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import { link, united } from "./linking";
import { withoutPruned } from "./pruning";
import type { WaitingGroup } from "./store";
import type { Group, GroupCopy, Write, Writer } from "./write";

export type Derived = StoredConversation<DerivedRecord>[];

/** What a write did to the responses that some file read has. */
export interface Effects {
  added: number;
  /** Responses that were stored before, and got other labels. */
  changed: number;
  /** Added responses that have no id, and equal an earlier one but for the time that the import gave them. */
  alike: number;
  /** Responses that were left out, since they are older than what is kept. */
  pruned: number;
}

export const noEffects = (): Effects => ({ added: 0, changed: 0, alike: 0, pruned: 0 });

/** Counts effects under the latest read that has the response, which is how batches that share a write tell theirs apart. */
export class EffectsByRead {
  private readonly byRead = new Map<number, Effects>();

  count(effect: keyof Effects, copies: GroupCopy[]) {
    let latest = 0;
    for (const { occurrences } of copies) for (const [readId] of occurrences) latest = Math.max(latest, readId);
    getOrCreate(this.byRead, latest, noEffects)[effect]++;
  }

  /** Adds the effects of some file reads to `total`, by default those of every read. */
  addTo(total: Effects, readIds: Iterable<number> = this.byRead.keys()): Effects {
    for (const id of readIds)
      for (const [effect, count] of Object.entries(this.byRead.get(id) ?? {})) total[effect as keyof Effects] += count;
    return total;
  }
}

const isResponse = ({ rows }: StoredRecord) => countsAsResponse(rows[0]?.kind);

/** All that an import's defaults can correct. */
function labelsOf(conversation: string, { time, rows: [row] }: StoredRecord) {
  const { executor, user, tags = {} } = row?.labels ?? {};
  return JSON.stringify([conversation, time, executor, user, tags]);
}

/** Notes in each copy which response it is of, and counts the responses that are new or have other labels. */
function markResponses(group: Group, derived: Derived, effects: EffectsByRead) {
  // Only defaults can change a stored response, and groups without any are spared the comparison.
  const before = group.copies.some(({ defaults }) => defaults.length > 0) ? group.written : [];
  const earlier = new Map(before.flatMap(({ name, records }) => records().map((one) => [one.id, labelsOf(name, one)])));
  const copiesById = new Map(group.copies.map((copy) => [copy.id, copy]));
  for (const copy of group.copies) copy.response = 0;
  for (const { name, records } of derived) {
    for (const record of records.filter(isResponse)) {
      const copies = (record.copies as GroupCopy[]).map(({ id }) => copiesById.get(id) as GroupCopy);
      const first = copies.reduce((least, { id }) => Math.min(least, id), Number.MAX_SAFE_INTEGER);
      for (const copy of copies) copy.response = first;
      const labels = earlier.get(record.id);
      const isAlike = labels === undefined && record.rows[0]?.kind.mayRepeat === "other_time";
      if (isAlike) effects.count("alike", copies);
      if (isAlike || !copies.some(({ stored }) => stored?.response)) effects.count("added", copies);
      else if (labels && labels !== labelsOf(name, record)) effects.count("changed", copies);
    }
  }
}

export function putCopies(write: Write, { id: groupId, copies, dropped }: Group) {
  for (const before of dropped) write.changes.copies.push({ before });
  for (const { id, body, occurrences, response, stored: before } of copies) {
    const after = { id, groupId, body, occurrences, response };
    if (!before || !isSameData(before, after)) write.changes.copies.push({ before, after });
  }
}

/** Adds a whole group to the write. `ids` are those that its conversations had in another store, by name. */
function putGroup(write: Write, group: Group, all: Derived, effects: EffectsByRead, ids?: Map<string, number>) {
  const derived = withoutPruned(write, group, all, (copies) => effects.count("pruned", copies));
  markResponses(group, derived, effects);
  putCopies(write, group);
  const left = new Map(group.written.map((written) => [written.id, written]));
  const byName = new Map(group.written.map((written) => [written.name, written]));
  for (const { name, known, records } of derived) {
    const before = byName.get(name);
    const id = before?.id ?? ids?.get(name) ?? write.nextId();
    left.delete(id);
    write.changes.conversations.push({ before, after: { id, groupId: group.id, name, known, records } });
  }
  for (const before of left.values()) write.changes.conversations.push({ before });
  for (const { stored } of group.copies) if (stored) delete write.state.waiting[stored.groupId];
  delete write.state.waiting[group.id];
}

export function settle(write: Write, groups: Group[], effects = new EffectsByRead(), ids?: Map<string, number>) {
  for (const group of groups) putGroup(write, group, derive(group.copies, write.book), effects, ids);
  return effects;
}

/** Links and derives stored groups again. */
export async function revisit(write: Write, ids: number[], effects?: EffectsByRead) {
  const { whole } = await link(write, await write.loadGroups(ids));
  settle(write, whole, effects);
  for (const id of ids) delete write.state.waiting[id];
  return whole;
}

/**
 * Derives a large group that has gained copies. The slow part runs before the write, so no other writer waits for it.
 * Copies that arrive meanwhile leave the group waiting, and any other change to it makes this work void.
 */
export async function deriveWaiting(writer: Writer, id: number, effects = new EffectsByRead()) {
  const ahead = await writer.read(async (write) => {
    const { waiting, jobs, prices } = write.state;
    const [loaded] = waiting[id] && jobs.length === 0 ? await write.loadGroups([id]) : [];
    return loaded && { wait: waiting[id] as WaitingGroup, prices, group: united([loaded]), book: write.book };
  });
  const derived = ahead && derive(ahead.group.copies, ahead.book);
  await writer.write(async (write) => {
    const { waiting, jobs, prices } = write.state;
    const wait = waiting[id];
    if (!wait) return;
    const isValid = derived && wait.since === ahead.wait.since && jobs.length === 0 && isSameData(prices, ahead.prices);
    if (!isValid) return void (await revisit(write, [id], effects));
    putGroup(write, ahead.group, derived, effects);
    if (wait.lastCopyId !== ahead.wait.lastCopyId) waiting[id] = { ...wait, since: write.nextId() };
  });
}
