import type { Group, HeldCopy, Holders } from "@/db/clickhouse/copies/groups";
import { link } from "@/db/clickhouse/copies/linking";
import type { Write } from "@/db/clickhouse/write";
import { addChanges, type Changes } from "@/db/common/derived";
import { groupBy } from "@/lib/collections";
import { ConversationWriter, writtenFor } from "./conversation-writer";
import { Describer } from "./describer";
import { packGroup } from "./packed";

/** A write's size. ClickHouse takes a few large inserts far better than many small ones. */
export const COPIES_PER_WRITE = 10_000;

const storedGroupsIn = ({ copies, dropped }: Group) => [
  ...new Set([...copies, ...dropped].flatMap(({ stored }) => stored?.groupId ?? [])),
];

interface Options {
  mayRelabel?: boolean;
  /** The one that packed those groups which come packed. */
  describer?: Describer;
  /** Those that the conversations had in another store, by name. */
  conversationIds?: Map<string, number>;
}

/** Links some new or changed groups, derives them, and adds all that differs from what is stored to the write. */
export async function settle(
  write: Write,
  holders: Holders,
  changed: Group[],
  { mayRelabel = false, describer = new Describer(), conversationIds }: Options,
) {
  const groups = await link(write, holders, changed);
  const stored = await writtenFor(write.database.server, new Set(groups.flatMap(storedGroupsIn)));
  const storedByGroup = groupBy(stored, ({ groupId }) => groupId);
  const writer = new ConversationWriter(write, describer);
  const changes: Changes = { added: 0, changed: 0 };
  const responses: HeldCopy[] = [];

  for (const group of groups) {
    const before = storedGroupsIn(group).flatMap((id) => storedByGroup.get(id) ?? []);
    const after = group.packed ?? packGroup(group, describer, before, mayRelabel);
    const left = new Set(before);
    const byName = new Map(before.map((written) => [written.name, written]));
    for (const conversation of after.conversations) {
      const earlier = byName.get(conversation.name);
      if (earlier) left.delete(earlier);
      writer.put(group.id, conversation, earlier, conversationIds?.get(conversation.name));
    }
    for (const written of left) writer.remove(written);
    addChanges(changes, after.changes);

    for (const copy of group.copies) {
      putCopy(write, group.id, copy);
      if (copy.response) responses.push(copy);
    }
    for (const { id, stored } of group.dropped) write.remove("copies", { group_id: stored?.groupId, id });
  }
  await writer.finish();
  const largestGroup = groups.reduce((most, { copies }) => Math.max(most, copies.length), 0);
  return { ...changes, responses, largestGroup };
}

function putCopy(write: Write, groupId: number, copy: HeldCopy) {
  const { id, body, response, stored } = copy;
  const holdings = JSON.stringify(copy.holdings);
  if (stored && stored.groupId !== groupId) write.remove("copies", { group_id: stored.groupId, id });
  else if (stored?.response === response && stored.holdings === holdings && stored.body === body) return;
  const passIds = copy.holdings.map(([passId]) => passId);
  // There is one for every response, so it is written out by hand, which is several times quicker.
  write.putColumns(
    "copies",
    `"group_id":${groupId},"id":${id},"response":${response},"is_run":${Number(copy.record.kind === "run")},"pass_ids":[${passIds}],"holdings":${holdings},"body":${body}`,
  );
}
