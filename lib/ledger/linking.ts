import { getOrCreate, groupBy, isSameData } from "@/lib/collections";
import { linkKeysOf } from "@/lib/usage/derive/links";
import type { Link } from "./store";
import { UnionFind } from "./union-find";
import type { Group, GroupCopy, Write } from "./write";

/** A group with this many copies takes too long to derive for other senders to wait on it. */
const LARGE_GROUP = 1000;

export interface Linked {
  /** Groups with all of their copies loaded, which can be derived now. */
  whole: Group[];
  /** New copies that belong to a large stored group, which was not loaded. The id is that group's. */
  additions: Group[];
  /** The keys that some stored group had already. */
  knownKeys: Set<number>;
}

/**
 * Joins some groups, new or stored, to each other and to the stored groups that their links lead to, and stores the
 * links that are new. With `mayWait`, a large stored group is only added to.
 */
export async function link(write: Write, given: Group[], mayWait = false): Promise<Linked> {
  const sets = new UnionFind();
  const parts = new Map(given.map((group) => [group.id, group]));
  /** The first group that has each key, and those that want a key which none of them has. */
  const [owners, wanting] = [new Map<number, number>(), new Map<number, number[]>()];
  const stored: Link[] = [];
  const sizes = new Map<number, number>();
  const large = new Set<number>();

  /** Returns the keys that have not been asked about yet. */
  function noteKeys(groups: Group[]) {
    const [had, wishes]: [number[], [key: number, groupId: number][]] = [[], []];
    for (const { id, copies } of groups) {
      for (const copy of copies) {
        const { has, wants } = linkKeysOf(copy);
        for (const key of has) {
          const owner = owners.get(key);
          if (owner === undefined) had.push(key);
          if (owner === undefined) owners.set(key, id);
          else if (owner !== id) sets.join(id, owner);
        }
        for (const key of wants) wishes.push([key, id]);
      }
    }
    for (const [key, id] of wishes) getOrCreate(wanting, key, () => []).push(id);
    for (const [key, ids] of wanting) {
      if (!owners.has(key)) continue;
      for (const id of ids) sets.join(id, owners.get(key) as number);
      wanting.delete(key);
    }
    return [had, [...new Set(wishes.map(([key]) => key))].filter((key) => wanting.has(key))] as const;
  }

  // A job such as forgetting can change a stored group's keys, so during one the keys of loaded groups are followed
  // too.
  const followsFound = write.state.jobs.length > 0;
  for (let news = given; news.length > 0; ) {
    const links = await write.reader.findLinks(...noteKeys(news));
    const foundIds = [...new Set(links.map(([, , id]) => id))].filter((id) => !parts.has(id) && !sizes.has(id));
    if (foundIds.length > 0) for (const entry of await write.reader.countCopies(foundIds)) sizes.set(...entry);
    for (const found of links) {
      const [key, , groupId] = found;
      if (!parts.has(groupId) && !sizes.has(groupId)) continue;
      stored.push(found);
      for (const id of wanting.get(key) ?? [owners.get(key) as number]) sets.join(id, groupId);
    }
    const needed = [...groupBy(sizes.keys(), (id) => sets.rootOf(id)).values()].flatMap((ids) => {
      if (!mayWait || ids.length > 1 || parts.has(ids[0]) || (sizes.get(ids[0]) as number) < LARGE_GROUP) return ids;
      large.add(ids[0]);
      return [];
    });
    const found = await write.loadGroups(needed.filter((id) => !parts.has(id)));
    for (const group of found) parts.set(group.id, group);
    news = followsFound ? found : [];
  }

  const largeByRoot = new Map([...large].filter((id) => !parts.has(id)).map((id) => [sets.rootOf(id), id]));
  const linked: Linked = { whole: [], additions: [], knownKeys: new Set(stored.map(([key]) => key)) };
  const idByRoot = new Map<number, number>();
  for (const [root, own] of groupBy(parts.values(), ({ id }) => sets.rootOf(id))) {
    const largeId = largeByRoot.get(root);
    const group = united(own);
    idByRoot.set(root, largeId ?? group.id);
    if (largeId) linked.additions.push({ ...group, id: largeId });
    else linked.whole.push(group);
    // The links of a stored group that has joined another must lead there now.
    const absorbed = own.filter(({ id }) => id !== group.id && sizes.has(id));
    if (absorbed.length > 0 && !followsFound) noteKeys(absorbed);
  }

  const known = new Set(stored.map(String));
  function store(key: number, isWanted: 0 | 1, groupId: number) {
    if (known.size === 0 || !known.has(`${key},${isWanted},${groupId}`))
      write.changes.links.push([key, isWanted, groupId]);
  }
  const groupOf = (partId: number) => idByRoot.get(sets.rootOf(partId)) as number;
  for (const [key, id] of owners) store(key, 0, groupOf(id));
  for (const [key, ids] of wanting) for (const id of new Set(ids.map(groupOf))) store(key, 1, id);
  return linked;
}

/** Equal copies become one. The part with the most stored copies gives the group its id, so that the fewest rows change. */
export function united(parts: [Group, ...Group[]]): Group {
  if (parts.length === 1 && parts[0].copies.length < 2) return parts[0];
  const weightOf = ({ copies, dropped }: Group) => dropped.length + (copies[0]?.stored ? copies.length : 0);
  const { id } = parts.reduce((best, next) => (weightOf(next) > weightOf(best) ? next : best));
  const dropped = parts.flatMap((part) => part.dropped);
  const byBody = new Map<string, GroupCopy>();
  for (const copy of parts.flatMap(({ copies }) => copies).sort((a, b) => a.id - b.id)) {
    const equal = byBody.get(copy.body);
    if (!equal) {
      byBody.set(copy.body, copy);
      continue;
    }
    if (copy.stored) dropped.push(copy.stored);
    // A read that repeats a line is noted once.
    const added = copy.occurrences.filter(
      ([readId, , entry, given]) =>
        !equal.occurrences.some(
          (one) => one[0] === readId && (one[2] ?? null) === (entry ?? null) && isSameData(one[3], given),
        ),
    );
    if (added.length === 0) continue;
    equal.defaults = [...equal.defaults, ...copy.defaults];
    equal.occurrences = [...equal.occurrences, ...added];
  }
  return { id, copies: [...byBody.values()], dropped, written: parts.flatMap(({ written }) => written) };
}
