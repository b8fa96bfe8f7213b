import { numbers } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import type { Write } from "@/db/clickhouse/write";
import { linkKeysOf } from "@/db/common/link-keys";
import { Sets } from "@/db/common/sets";
import { getOrCreate, groupBy } from "@/lib/collections";
import { type Group, type HeldCopy, type Holders, loadGroups } from "./groups";

type Link = [key: number, wanted: 0 | 1, groupId: number];

/** The stored links that tie a group to one that has some keys and wants others. */
export const linksTo = (server: Server, had: Iterable<number>, wanted: Iterable<number> = []) =>
  server.select<Link>(`select key, wanted, group_id from links where key in ${numbers(had)}
    union all select key, wanted, group_id from links where key in ${numbers(wanted)} and wanted = 0`);

function tiesAmong(given: Group[]) {
  const sets = new Sets();
  /** The first group that has each key, and all that want one which none of them has. */
  const [owners, wanters] = [new Map<number, number>(), new Map<number, number[]>()];
  const wishes: [key: number, groupId: number][] = [];
  for (const { id, copies } of given) {
    for (const copy of copies) {
      const { has, wants } = linkKeysOf(copy);
      for (const key of has)
        sets.join(
          id,
          getOrCreate(owners, key, () => id),
        );
      for (const key of wants) wishes.push([key, id]);
    }
  }
  for (const [key, id] of wishes) {
    const owner = owners.get(key);
    if (owner) sets.join(id, owner);
    else getOrCreate(wanters, key, () => []).push(id);
  }
  return { sets, owners, wanters };
}

/** Joins new groups to each other, without asking what is stored. */
export function joinedAmong(given: Group[]): Group[] {
  const { sets } = tiesAmong(given);
  return [...groupBy(given, ({ id }) => sets.rootOf(id)).values()].map((parts) => merged(parts, () => 0));
}

/**
 * Joins some groups, new or stored, to each other and to all stored groups that their links lead to, and stores those
 * links. Each group that it returns is whole, and so can be derived.
 */
export async function link(write: Write, holders: Holders, given: Group[]): Promise<Group[]> {
  const { server } = write.database;
  await holders.giveDefaults(given.flatMap(({ copies }) => copies));
  const { sets, owners, wanters } = tiesAmong(given);
  const stored = await linksTo(server, owners.keys(), wanters.keys());
  const groups = new Map(given.map((group) => [group.id, group]));
  const foundIds = new Set(stored.map(([, , groupId]) => groupId).filter((id) => !groups.has(id)));
  const found = await loadGroups(server, [...foundIds]);
  await holders.giveDefaults(found.flatMap(({ copies }) => copies));
  for (const group of found) groups.set(group.id, group);
  for (const [key, , groupId] of stored)
    if (groups.has(groupId)) for (const id of wanters.get(key) ?? [owners.get(key) as number]) sets.join(id, groupId);

  // The group with the most stored copies keeps its id, so that the fewest rows change. While all groups are linked
  // afresh in the order of their ids, the last one does, so that none is passed over.
  const weightOf = ({ id, copies }: Group) =>
    write.state.task?.name === "derive" ? id : copies[0]?.stored ? copies.length : 0;
  const wholes = new Map<number, Group>();
  for (const [root, parts] of groupBy(groups.values(), ({ id }) => sets.rootOf(id)))
    wholes.set(root, merged(parts, weightOf));

  const known = new Set(stored.map(String));
  function store(key: number, wanted: 0 | 1, partId: number) {
    const { id } = wholes.get(sets.rootOf(partId)) as Group;
    if (known.size === 0 || !known.has(`${key},${wanted},${id}`))
      write.add("links", `{"key":${key},"wanted":${wanted},"group_id":${id}}`);
  }
  for (const [key, id] of owners) store(key, 0, id);
  for (const [key, ids] of wanters) for (const root of new Set(ids.map((id) => sets.rootOf(id)))) store(key, 1, root);
  // The links of a group that has joined another must lead there now.
  for (const { id, copies } of found.filter((part) => wholes.get(sets.rootOf(part.id))?.id !== part.id)) {
    for (const { has, wants } of copies.map(linkKeysOf)) {
      for (const key of has) store(key, 0, id);
      for (const key of wants) store(key, 1, id);
    }
  }
  return [...wholes.values()];
}

/** Equal copies become one. The heaviest part gives the group its id. */
function merged(parts: [Group, ...Group[]], weightOf: (part: Group) => number): Group {
  if (parts.length === 1) return parts[0];
  const kept = parts.reduce((best, next) => (weightOf(next) > weightOf(best) ? next : best));
  const dropped = parts.flatMap((part) => part.dropped);
  const byBody = new Map<string, HeldCopy>();
  for (const copy of parts.flatMap(({ copies }) => copies).sort((a, b) => a.id - b.id)) {
    const equal = byBody.get(copy.body);
    if (!equal) byBody.set(copy.body, copy);
    else if (copy.stored) dropped.push(copy);
    if (!equal) continue;
    // A pass that repeats a line is noted once.
    const isNews = ([passId, , entry, given]: HeldCopy["holdings"][number]) =>
      !equal.holdings.some(
        (one) => one[0] === passId && JSON.stringify([one[2], one[3]]) === JSON.stringify([entry, given]),
      );
    const added = copy.holdings.filter(isNews);
    if (added.length > 0) equal.defaults.push(...copy.defaults);
    equal.holdings.push(...added);
  }
  return { id: kept.id, copies: [...byBody.values()], dropped };
}
