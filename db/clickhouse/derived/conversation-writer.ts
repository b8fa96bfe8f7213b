import { numbers } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import type { Write } from "@/db/clickhouse/write";
import { isSameData } from "@/lib/collections";
import type { StoredConversation } from "@/lib/usage/stored";
import type { Describer } from "./describer";
import { type CallPlace, callsIn, NESTED_SUMS, type PackedConversation } from "./packed";
import { type Sum, SumTable } from "./sums";
import { unpackTimeline } from "./timeline";
import { changeTotals } from "./totals";

/** A conversation as it is stored. */
export interface Written extends StoredConversation {
  groupId: number;
  id: number;
  body: string;
  sums: Sum[];
}

export async function writtenFor(server: Server, groupIds: Set<number>): Promise<Written[]> {
  if (groupIds.size === 0) return [];
  const rows = await server.select<[number, number, string, number, string, Sum[]]>(
    `select group_id, id, name, known, body, arrayZip(${NESTED_SUMS}) from conversations final where group_id in ${numbers(groupIds)}`,
  );
  return rows.map(([groupId, id, name, known, body, sums]) => ({
    groupId,
    id,
    name,
    known: known === 1,
    body,
    sums,
    records: unpackTimeline(body),
  }));
}

const keyOf = (groupId: number, id: number, { time, position }: CallPlace) =>
  `"minus_time":${-time},"minus_conversation":${-id},"minus_position":${-position},"group_id":${groupId}`;

/** The only writer of conversations and their calls, so that `totals` always equals what it sums. */
export class ConversationWriter {
  private readonly change = new SumTable();

  constructor(
    private readonly write: Write,
    private readonly describer: Describer,
  ) {}

  put(groupId: number, conversation: PackedConversation, before: Written | undefined, keptId?: number) {
    const { write } = this;
    const { known, body, sums, columns, calls } = conversation;
    const isInPlace = before?.groupId === groupId;
    if (isInPlace && before.known === known && before.body === body && isSameData(before.sums, sums)) return;

    const id = before?.id ?? keptId ?? write.nextId();
    if (before) this.remove(before, isInPlace ? new Set(calls.map((call) => keyOf(groupId, id, call))) : undefined);
    for (const sum of sums) this.change.add(sum[0], sum[1], sum[2], sum);
    write.putColumns("conversations", `"group_id":${groupId},"id":${id},${columns},"body":${body}`);
    for (const call of calls) write.putColumns("calls", `${keyOf(groupId, id, call)},${call.columns}`);
  }

  /** With `replacedCalls`, the conversation and those calls are about to get new rows under the same keys. */
  remove({ groupId, id, records, sums }: Written, replacedCalls?: Set<string>) {
    for (const sum of sums) this.change.add(sum[0], sum[1], sum[2], sum, -1);
    if (!replacedCalls) this.write.remove("conversations", { group_id: groupId, id });
    for (const key of callsIn(records).map((call) => keyOf(groupId, id, call)))
      if (!replacedCalls?.has(key)) this.write.putColumns("calls", `${key},"deleted":1`);
  }

  async finish() {
    const { write } = this;
    const kinds = [...this.describer.kinds.values()];
    const stored = await write.database.kinds.including(kinds.map(({ id }) => id));
    for (const { id, json } of kinds) if (!stored.has(id)) write.put("kinds", { id, body: json });
    await changeTotals(write, this.change.sums);
  }
}
