import { addChanges, type Changes, changesBetween, responseIdsOf } from "@/db/common/derived";
import { unpackRecord } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import { nextNumber } from "@/db/settings/values";
import { copiesIn, type StoredCopy, sizeOfGroup } from "@/db/sqlite/copies/groups";
import { defaultsFinder } from "@/db/sqlite/copies/holdings";
import { derive } from "@/lib/usage/derive";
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
  readonly counts: Changes = { added: 0, changed: 0 };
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
    for (const conversation of conversations) {
      this.writer.write(groupId, conversation, left.get(conversation.name));
      left.delete(conversation.name);
    }
    for (const written of left.values()) this.writer.remove(written);
    const earlier = before.map(({ name, records }) => ({
      name,
      known: true,
      records: records.map((record) => unpackRecord(record, this.writer.catalog)),
    }));
    addChanges(this.counts, changesBetween(earlier, conversations, this.owner.countsChanges));
    const responseIds = responseIdsOf(conversations);
    for (const copy of copies) copy.response = responseIds.get(copy.id) ?? null;
  }
}
