import { numbers } from "@/db/clickhouse/parameters";
import type { Server } from "@/db/clickhouse/server";
import type { Write } from "@/db/clickhouse/write";
import { callCountsOf } from "@/db/common/derived";
import { isSameData } from "@/lib/collections";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import { Describer } from "./describer";
import { SUM_COLUMNS, type Sum, SumTable } from "./sums";
import { packAlone, packTimeline, unpackTimeline } from "./timeline";
import { changeTotals } from "./totals";

/** A conversation as it is stored. */
export interface Written extends StoredConversation {
  groupId: number;
  id: number;
  body: string;
  sums: Sum[];
}

const NESTED = SUM_COLUMNS.map((name) => `sums.${name}`);

export async function writtenFor(server: Server, groupIds: Set<number>): Promise<Written[]> {
  if (groupIds.size === 0) return [];
  const rows = await server.select<[number, number, string, number, string, Sum[]]>(
    `select group_id, id, name, known, body, arrayZip(${NESTED}) from conversations final where group_id in ${numbers(groupIds)}`,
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

/** A conversation's advisor calls, each with its key in `calls`. */
function callsOf(groupId: number, id: number, records: StoredRecord[]) {
  const calls = [];
  let position = 0;
  for (const record of records) {
    for (const row of record.rows) {
      if (row.kind.outcome) {
        const key = {
          minus_time: -(record.time ?? 0),
          minus_conversation: -id,
          minus_position: -position,
          group_id: groupId,
        };
        calls.push({ key, record, row });
      }
      position++;
    }
  }
  return calls;
}

/** The only writer of conversations and their calls, so that `totals` always equals what it sums. */
export class ConversationWriter {
  private readonly describer = new Describer();
  private readonly change = new SumTable();

  constructor(private readonly write: Write) {}

  put(groupId: number, conversation: StoredConversation, before: Written | undefined, keptId?: number) {
    const { write, describer } = this;
    const { known, records } = conversation;
    const name = conversation.name.toWellFormed();
    const { body, sums, searched } = packTimeline(records, describer);
    const isInPlace = before?.groupId === groupId;
    if (isInPlace && before.known === known && before.body === body && isSameData(before.sums, sums)) return;

    const id = before?.id ?? keptId ?? write.nextId();
    const ownCalls = callsOf(groupId, id, records);
    if (before) this.remove(before, isInPlace ? new Set(ownCalls.map(({ key }) => JSON.stringify(key))) : undefined);
    for (const sum of sums) this.change.add(sum[0], sum[1], sum[2], sum);
    const [advised, calls, flags] = callCountsOf(records);
    const row: Record<string, unknown> = {
      group_id: groupId,
      id,
      name,
      known: Number(known),
      advised,
      calls,
      flags,
      label_values: searched,
      first_slot: sums[0]?.[0] ?? 0,
      last_slot: sums.at(-1)?.[0] ?? 0,
    };
    for (const [index, column] of NESTED.entries()) row[column] = sums.map((sum) => sum[index]);
    write.put("conversations", row, body);
    for (const { key, record, row: call } of ownCalls) {
      const { body, slot, labels } = packAlone(record, call, describer);
      write.put("calls", Object.assign(key, { slot, outcome: call.kind.outcome, labels, conversation: name }), body);
    }
  }

  /** With `replacedCalls`, the conversation and those calls are about to get new rows under the same keys. */
  remove({ groupId, id, records, sums }: Written, replacedCalls?: Set<string>) {
    for (const sum of sums) this.change.add(sum[0], sum[1], sum[2], sum, -1);
    if (!replacedCalls) this.write.remove("conversations", { group_id: groupId, id });
    for (const { key } of callsOf(groupId, id, records))
      if (!replacedCalls?.has(JSON.stringify(key))) this.write.remove("calls", key);
  }

  async finish() {
    const { write } = this;
    const kinds = [...this.describer.kinds.values()];
    const stored = await write.database.kinds.including(kinds.map(({ id }) => id));
    for (const { id, json } of kinds) if (!stored.has(id)) write.put("kinds", { id, body: json });
    await changeTotals(write, this.change.sums);
  }
}
