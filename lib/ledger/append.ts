import { digestOf } from "@/lib/ingest/made-up-ids";
import type { LoggedCopy } from "@/lib/ingest/types";
import { keyOf } from "@/lib/usage/derive/links";
import type { ImportDefaults } from "@/lib/usage/record";
import { bodyOf } from "@/lib/usage/record-body";
import { maskedRead } from "./forgetting";
import { link } from "./linking";
import { putCopies, settle } from "./settle";
import type { FileRead } from "./store";
import type { Group, GroupCopy, Write } from "./write";

/** The copies that one file read brought. */
export interface ReadCopies {
  read: FileRead;
  copies: LoggedCopy[];
}

/** A copy without forgotten values, and with its sender's defaults beside it, so that equal records have equal bodies. */
function groupOfOne(write: Write, readId: number, { record: logged, body, line, entry }: LoggedCopy): Group {
  const id = write.nextId();
  const record = write.forgotten.masked(logged.given ? { ...logged, given: undefined } : logged);
  const occurrences = [write.occurrence(readId, line, entry, logged.given)];
  const copy = {
    id,
    record,
    body: (record === logged && body) || bodyOf(record),
    occurrences,
    response: 0,
    defaults: [],
  };
  return { id, copies: [copy], dropped: [], written: [] };
}

/**
 * Notes since which import the defaults have been the same. Imports with equal defaults cannot change each other's
 * labels, so they need no relabelling.
 */
export function noteDefaults({ state }: Write, defaults: ImportDefaults | undefined, rank: number) {
  const digest = defaults && digestOf([state.salt, defaults]);
  if (digest && digest !== state.latestDefaults?.digest) state.latestDefaults = { digest, sinceRank: rank };
}

/**
 * Stores copies, and derives the groups that they join. A large group is only added to, and waits for the end of
 * the import `importId`, or without one for whoever catches up next.
 */
export async function append(write: Write, incoming: ReadCopies[], importId?: number) {
  for (const read of new Set(incoming.map((one) => one.read))) {
    write.changes.reads.push(maskedRead(read, write.forgotten));
    noteDefaults(write, read.defaults, read.rank);
  }
  const groups = incoming.flatMap(({ read, copies }) => copies.map((copy) => groupOfOne(write, read.id, copy)));
  if (incoming.some(({ copies }) => copies.some(({ record }) => record.given))) write.state.latestDefaults = undefined;
  await write.giveDefaults(groups.map(({ copies }) => copies[0] as GroupCopy));
  const { whole, additions, knownKeys } = await link(write, groups, true);
  const effects = settle(write, whole);

  const { waiting } = write.state;
  for (const group of additions) {
    // A sender is answered before the group is derived, so its responses are counted by their ids.
    for (const copy of importId ? [] : group.copies.filter(({ record }) => record.kind === "response")) {
      const key = keyOf(copy.record.request_id ?? copy.record.id);
      if (!knownKeys.has(key)) effects.count("added", [copy]);
      knownKeys.add(key);
      copy.response = copy.id;
    }
    putCopies(write, group);
    const lastCopyId = write.state.lastId;
    waiting[group.id] = { since: lastCopyId, ...waiting[group.id], lastCopyId, importId };
  }
  return { effects, copies: () => [...whole, ...additions].flatMap(({ copies }) => copies) };
}
