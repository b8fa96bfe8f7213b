import type { LinkKeys } from "@/db/common/link-keys";
import { Sets } from "@/db/common/sets";
import type { Connection } from "@/db/connection";
import { RowBuffer } from "@/db/sqlite/row-buffer";
import { getOrCreate } from "@/lib/collections";
import { groupsWith, mergeGroups } from "./groups";

/** A copy whose links are new to the store. `groupId` is where it already is, if anywhere. */
export interface Arrival {
  id: number;
  groupId?: number;
  links: LinkKeys;
}

export interface LinkedGroup<Member> {
  groupId: number;
  /** The store had no copy of it. */
  isNew: boolean;
  members: Member[];
}

export type Link = [key: number, copyId: number];

/** Each key once and in order, so that each page of the table is visited once. */
function inOrder(keys: number[]): number[] {
  const distinct: number[] = [];
  for (const key of new Float64Array(keys).sort()) if (key !== distinct[distinct.length - 1]) distinct.push(key);
  return distinct;
}

export function storeLinks(connection: Connection, had: Map<number, number>, wanted: Link[]) {
  const links = new RowBuffer(connection, "links", ["key", "copy_id"], "do update set copy_id = excluded.copy_id");
  for (const key of inOrder([...had.keys()])) links.add(key, had.get(key));
  links.flush();
  for (const link of wanted) connection.statement("insert or ignore into wanted_links values (?, ?)").run(link);
}

/** The stored group that has each key of some copies, where one does. */
export function groupsLinkedTo(connection: Connection, copies: { links: LinkKeys }[]): Map<number, number> {
  const keys: number[] = [];
  for (const { links } of copies) {
    for (const key of links.has) keys.push(key);
    for (const key of links.wants) keys.push(key);
  }
  return groupsWith(connection, inOrder(keys));
}

/** Stores the links of some copies, merges the groups that they tie together, and says which group each is in. */
export function link<Member extends Arrival>(
  connection: Connection,
  arrivals: Member[],
  stored = groupsLinkedTo(connection, arrivals),
): LinkedGroup<Member>[] {
  // A copy's id stands for itself, and a negative number for a stored group.
  const sets = new Sets();
  const storedGroups = new Set<number>();
  function joinStored(copyId: number, groupId: number) {
    sets.join(copyId, -groupId);
    storedGroups.add(groupId);
  }

  const holders = new Map<number, number>();
  for (const { id, groupId, links } of arrivals) {
    if (groupId) joinStored(id, groupId);
    for (const key of links.has) {
      const holder = holders.get(key);
      if (holder === undefined) holders.set(key, id);
      else sets.join(id, holder);
    }
  }
  for (const [key, groupId] of takeWanters(connection, holders)) joinStored(holders.get(key) as number, groupId);
  const wanted: Link[] = [];
  for (const { id, links } of arrivals) {
    for (const key of links.wants) {
      const [holder, groupId] = [holders.get(key), stored.get(key)];
      if (holder) sets.join(id, holder);
      else if (groupId) joinStored(id, groupId);
      else wanted.push([key, id]);
    }
  }
  for (const [key, groupId] of stored) {
    const holder = holders.get(key);
    if (holder) joinStored(holder, groupId);
    holders.delete(key);
  }
  storeLinks(connection, holders, wanted);

  const byRoot = new Map<number, { members: Member[]; groupIds: number[] }>();
  const setOf = (member: number) => getOrCreate(byRoot, sets.rootOf(member), () => ({ members: [], groupIds: [] }));
  for (const arrival of arrivals) setOf(arrival.id).members.push(arrival);
  for (const groupId of storedGroups) setOf(-groupId).groupIds.push(groupId);
  return [...byRoot].map(([root, { members, groupIds }]) => ({
    groupId: groupIds.length > 0 ? mergeGroups(connection, groupIds) : root,
    isNew: groupIds.length === 0,
    members,
  }));
}

/** The stored groups that have been waiting for one of the keys. They wait no longer. */
function takeWanters(connection: Connection, holders: Map<number, number>): [key: number, groupId: number][] {
  if (!connection.statement("select 1 from wanted_links limit 1").get()) return [];
  const wanters = connection
    .statement(`select wanted_links.key, group_id from json_each(?) cross join wanted_links on wanted_links.key = value
      cross join copies on copies.id = copy_id`)
    .raw()
    .all(JSON.stringify([...holders.keys()])) as [number, number][];
  for (const [key] of wanters) connection.statement("delete from wanted_links where key = ?").run(key);
  return wanters;
}
