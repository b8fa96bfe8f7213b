import type { Write } from "@/db/clickhouse/database";
import { numbers } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import { linkKeysOf } from "@/db/common/link-keys";
import { Sets } from "@/db/common/sets";
import { getOrCreate, groupBy } from "@/lib/collections";
import { type Group, type HeldCopy, type Holders, loadGroups } from "./groups";

type Link = [key: number, wanted: 0 | 1, groupId: number];

/** The stored links that tie a group to one that has some keys and wants others. */
export const linksTo = (server: Server, had: Iterable<number>, wanted: Iterable<number> = []) =>
  server.select<Link>(`select key, wanted, group_id from links where key in ${numbers(had)}
    union all select key, wanted, group_id from links where key in ${numbers(wanted)} and wanted = 0`);

const keysOf = ({ copies }: Group) => copies.map(linkKeysOf);

/**
 * Joins some groups, new or stored, to each other and to all stored groups that their links lead to, and stores those
 * links. Each group that it returns is whole, and so can be derived.
 */
export async function link(write: Write, holders: Holders, given: Group[]): Promise<Group[]> {
  const { server } = write.database;
  await holders.giveDefaults(given.flatMap(({ copies }) => copies));
  const keys = new Map(given.map((group) => [group.id, keysOf(group)]));
  const sets = new Sets();
  const owners = new Map<number, number>();
  const wanters = new Map<number, number[]>();
  for (const [id, own] of keys) {
    for (const key of own.flatMap(({ has }) => has)) {
      const owner = owners.get(key);
      if (owner) sets.join(id, owner);
      else owners.set(key, id);
    }
  }
  for (const [id, own] of keys) {
    for (const key of own.flatMap(({ wants }) => wants)) {
      const owner = owners.get(key);
      if (owner) sets.join(id, owner);
      else getOrCreate(wanters, key, () => []).push(id);
    }
  }

  const stored = await linksTo(server, owners.keys(), wanters.keys());
  const foundIds = new Set(stored.map(([, , groupId]) => groupId).filter((id) => !keys.has(id)));
  const found = await loadGroups(server, [...foundIds]);
  await holders.giveDefaults(found.flatMap(({ copies }) => copies));
  const groups = new Map([...given, ...found].map((group) => [group.id, group]));
  for (const [key, , groupId] of stored)
    if (groups.has(groupId)) for (const id of wanters.get(key) ?? [owners.get(key) as number]) sets.join(id, groupId);

  const known = new Set(stored.map(String));
  return [...groupBy(groups.values(), ({ id }) => sets.rootOf(id)).values()].map((parts) => {
    const whole = merged(parts);
    const all = { has: new Set<number>(), wants: new Set<number>() };
    for (const part of parts) {
      // A found group that keeps its id has all its links already.
      const own = keys.get(part.id) ?? (part.id === whole.id ? [] : keysOf(part));
      for (const { has, wants } of own) {
        for (const key of has) all.has.add(key);
        for (const key of wants) all.wants.add(key);
      }
    }
    const add = (key: number, wanted: 0 | 1) =>
      (known.size > 0 && known.has(`${key},${wanted},${whole.id}`)) ||
      write.add("links", { key, wanted, group_id: whole.id });
    for (const key of all.has) add(key, 0);
    for (const key of all.wants) if (!all.has.has(key)) add(key, 1);
    return whole;
  });
}

/** The group with the most stored copies keeps its id, so that the fewest rows change. */
function merged(parts: [Group, ...Group[]]): Group {
  if (parts.length === 1) return parts[0];
  const weightOf = ({ copies }: Group) => (copies[0]?.stored ? copies.length : 0);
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
