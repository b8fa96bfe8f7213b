import type { Connection } from "@/db/connection";
import { nextNumber } from "@/db/settings/values";
import { copiesIn, type StoredCopy, sizeOfGroup } from "@/db/sqlite/copies/groups";
import { defaultsFinder } from "@/db/sqlite/copies/holdings";
import type { PackedRecord } from "@/db/sqlite/timeline";
import { countOf, sumOf } from "@/lib/collections";
import { derive } from "@/lib/usage/derive";
import { countsAsResponse } from "@/lib/usage/row";
import { ConversationWriter, type Written } from "./conversation-writer";

/** A transaction's size: large enough to spread the cost of a commit, small enough to let other writers in. */
export const COPIES_PER_WRITE = 4000;

/** Derives any number of groups during one write, a few at a time so that memory stays flat. `prepare` may change each first. */
export function deriveAllAgain(connection: Connection, groupIds: number[], prepare: (groupId: number) => void) {
  for (let next = 0; next < groupIds.length; ) {
    const deriver = new Deriver(connection);
    for (let done = 0; done < COPIES_PER_WRITE && next < groupIds.length; next++) {
      prepare(groupIds[next] as number);
      done += deriver.deriveAgain(groupIds[next] as number);
    }
    deriver.finish();
  }
}

/** Runs `derive` on groups of copies and stores the result, during one write. */
export class Deriver {
  /** How many more responses the store has now, and how many of the earlier ones got other labels. */
  readonly counts = { added: 0, changed: 0 };
  private readonly writer: ConversationWriter;
  private defaultsOf: ReturnType<typeof defaultsFinder> | undefined;
  private hasDerived = false;

  /** `owner` is the import that answers for the groups which are left for later. */
  constructor(
    private readonly connection: Connection,
    private readonly owner = { importId: 0, countsChanges: false },
  ) {
    this.writer = new ConversationWriter(connection);
  }

  /** Sets `response` on each copy, for the caller to store. */
  deriveNew(groupId: number, copies: StoredCopy[]) {
    this.write(groupId, copies, []);
  }

  /** Returns how many copies the group has. */
  deriveAgain(groupId: number): number {
    const { connection } = this;
    this.defaultsOf ??= defaultsFinder(connection);
    const copies = copiesIn(connection, groupId, this.defaultsOf);
    const before = copies.map((copy) => copy.response);
    this.write(groupId, copies, this.writer.writtenFor(groupId));
    for (const [index, { id, response }] of copies.entries()) {
      if (response !== before[index])
        connection.statement("update copies set response = ? where id = ?").run(response, id);
    }
    connection.statement("delete from stale_groups where group_id = ?").run(groupId);
    return copies.length;
  }

  /**
   * A group is derived whole, so a long conversation that arrives bit by bit would cost its square. It waits until
   * half of it has changed, or else until the import ends.
   */
  noteChanges(groupId: number, changes: number) {
    const waiting = this.connection
      .statement(`insert into stale_groups values (?, ?, ?)
        on conflict do update set import_id = excluded.import_id, changes = changes + excluded.changes returning changes`)
      .pluck()
      .get(groupId, this.owner.importId, changes) as number;
    if (2 * waiting >= sizeOfGroup(this.connection, groupId)) this.deriveAgain(groupId);
  }

  /** Derives one transaction's worth of the groups that wait for some imports. */
  deriveStale(importIds: number[]) {
    const groupIds = this.connection
      .statement(
        `select group_id from stale_groups where import_id in (select value from json_each(?)) limit ${COPIES_PER_WRITE}`,
      )
      .pluck()
      .all(JSON.stringify(importIds)) as number[];
    let done = 0;
    for (const groupId of groupIds) if (done < COPIES_PER_WRITE) done += this.deriveAgain(groupId);
  }

  finish() {
    if (!this.hasDerived) return;
    this.writer.flush();
    nextNumber(this.connection, "revision");
  }

  private write(groupId: number, copies: StoredCopy[], before: Written[]) {
    this.hasDerived = true;
    const conversations = derive(copies);
    const left = new Map(before.map((written) => [written.name, written]));
    const after = conversations.map((conversation) => {
      const earlier = left.get(conversation.name);
      left.delete(conversation.name);
      return this.writer.write(groupId, conversation, earlier);
    });
    for (const written of left.values()) this.writer.remove(written);
    this.counts.added += this.responsesIn(after) - this.responsesIn(before);
    if (this.owner.countsChanges && before.length > 0) this.counts.changed += this.relabelled(before, after);

    const byId = new Map<number, StoredCopy>();
    for (const copy of copies) {
      copy.response = null;
      byId.set(copy.id, copy);
    }
    for (const record of conversations.flatMap(({ records }) => records)) {
      if (!countsAsResponse(record.rows[0]?.kind)) continue;
      const ids = (record.copies as StoredCopy[]).map(({ id }) => id);
      const first = ids.reduce((least, id) => Math.min(least, id));
      for (const id of ids) (byId.get(id) as StoredCopy).response = first;
    }
  }

  private readonly isResponse = ({ 6: [row] }: PackedRecord) =>
    row !== undefined && countsAsResponse(this.writer.catalog.kind(row[2]));

  private responsesIn(conversations: Written[]): number {
    return sumOf(conversations, ({ records }) => countOf(records, this.isResponse));
  }

  private relabelled(before: Written[], after: Written[]): number {
    const labelsIn = (conversations: Written[]) =>
      conversations.flatMap(({ name, records }) =>
        records.filter(this.isResponse).map(([id, , , time, , , [row]]) => {
          const { executor, user, tags } = this.writer.catalog.labels(row?.[0] ?? 0, row?.[1] ?? 0);
          return [id, JSON.stringify([name, time, executor, user, tags])] as const;
        }),
      );
    const earlier = new Map(labelsIn(before));
    return countOf(labelsIn(after), ([id, labels]) => (earlier.get(id) ?? labels) !== labels);
  }
}
