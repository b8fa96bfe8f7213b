import { Sets } from "@/db/common/sets";
import type { Connection } from "@/db/connection";
import { RowBuffer } from "@/db/sqlite/row-buffer";
import { ascending, getOrCreate } from "@/lib/collections";
import type { Links } from "@/lib/usage/derive/links";
import { groupsWith, mergeGroups } from "./groups";

/** A copy whose links are new to the store. `groupId` is where it already is, if anywhere. */
export interface Arrival {
  id: number;
  groupId?: number;
  links: Links;
}

export interface LinkedGroup<Member> {
  groupId: number;
  /** The store had no copy of it. */
  isNew: boolean;
  members: Member[];
}

export type Link = [key: string, copyId: number];

export function storeLinks(connection: Connection, had: Link[], wanted: Link[]) {
  // In the order of their keys, so that each page of the table is visited once.
  const links = new RowBuffer(connection, "links", ["key", "copy_id"], "do update set copy_id = excluded.copy_id");
  for (const [key, id] of had.sort((a, b) => ascending(a[0], b[0]))) links.add(key, id);
  links.flush();
  for (const link of wanted) connection.statement("insert or ignore into wanted_links values (?, ?)").run(link);
}

/** Keys whose groups the caller has just looked up. */
const NOT_ASKED = { keys: new Set<string>(), groups: new Map<string, number>() };

/** Stores the links of some copies, merges the groups that they tie together, and says which group each is in. */
export function link<Member extends Arrival>(
  connection: Connection,
  arrivals: Member[],
  asked = NOT_ASKED,
): LinkedGroup<Member>[] {
  // A copy's id stands for itself, and a negative number for a stored group.
  const sets = new Sets();
  const storedGroups = new Set<number>();
  function joinStored(copyId: number, groupId: number) {
    sets.join(copyId, -groupId);
    storedGroups.add(groupId);
  }

  const holders = new Map<string, number>();
  for (const { id, groupId, links } of arrivals) {
    if (groupId) joinStored(id, groupId);
    for (const key of links.has) {
      const holder = holders.get(key);
      if (holder === undefined) holders.set(key, id);
      else sets.join(id, holder);
    }
  }
  const keys = [...holders.keys(), ...arrivals.flatMap(({ links }) => links.wants)];
  const stored = new Map([
    ...asked.groups,
    ...groupsWith(
      connection,
      keys.filter((key) => !asked.keys.has(key)),
    ),
  ]);
  const newLinks: Link[] = [];
  for (const [key, id] of holders) {
    const groupId = stored.get(key);
    if (groupId) joinStored(id, groupId);
    else newLinks.push([key, id]);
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
  storeLinks(connection, newLinks, wanted);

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
function takeWanters(connection: Connection, holders: Map<string, number>): [key: string, groupId: number][] {
  if (!connection.statement("select 1 from wanted_links limit 1").get()) return [];
  const wanters = connection
    .statement(`select wanted_links.key, group_id from json_each(?) cross join wanted_links on wanted_links.key = value
      cross join copies on copies.id = copy_id`)
    .raw()
    .all(JSON.stringify([...holders.keys()])) as [string, number][];
  for (const [key] of wanters) connection.statement("delete from wanted_links where key = ?").run(key);
  return wanters;
}
