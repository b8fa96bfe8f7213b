import type { Group } from "@/db/clickhouse/copies/groups";
import { type Changes, callCountsOf, changesBetween, responseIdsOf } from "@/db/common/derived";
import { derive } from "@/lib/usage/derive";
import type { UsageRow } from "@/lib/usage/row";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";
import type { Describer } from "./describer";
import { SUM_COLUMNS, type Sum, slotOf } from "./sums";
import { packAlone, packTimeline } from "./timeline";

// What a group comes to, as rows that lack only their ids. Nothing here asks ClickHouse, so it needs no lock.

/** With its conversation's ids, this is a call's key. */
export interface CallPlace {
  time: number;
  position: number;
}

/** `columns` are members of a JSON object, without its braces. */
export interface PackedConversation {
  name: string;
  known: boolean;
  body: string;
  sums: Sum[];
  columns: string;
  calls: (CallPlace & { columns: string })[];
}

export interface PackedGroup {
  conversations: PackedConversation[];
  changes: Changes;
}

export const NESTED_SUMS = SUM_COLUMNS.map((name) => `sums.${name}`);

const membersOf = (row: object) => JSON.stringify(row).slice(1, -1);

/** Also notes in each copy which response it is of. `before` is what the store has of the group. */
export function packGroup(
  { copies }: Group,
  describer: Describer,
  before: StoredConversation[] = [],
  mayRelabel = false,
): PackedGroup {
  const after = derive(copies);
  const responseIds = responseIdsOf(after);
  for (const copy of copies) copy.response = responseIds.get(copy.id) ?? 0;
  return {
    conversations: after.map((conversation) => packConversation(conversation, describer)),
    changes: changesBetween(before, after, mayRelabel),
  };
}

export function callsIn(records: StoredRecord[]) {
  const calls: (CallPlace & { record: StoredRecord; row: UsageRow })[] = [];
  let position = 0;
  for (const record of records) {
    for (const row of record.rows) {
      if (row.kind.outcome) calls.push({ time: record.time ?? 0, position, record, row });
      position++;
    }
  }
  return calls;
}

function packConversation(conversation: StoredConversation, describer: Describer): PackedConversation {
  const { known, records } = conversation;
  const name = conversation.name.toWellFormed();
  const { body, sums, searched } = packTimeline(records, describer);
  const [advised, calls, flags] = callCountsOf(records);
  const columns: Record<string, unknown> = {
    name,
    known: Number(known),
    advised,
    calls,
    flags,
    label_values: searched,
    first_slot: sums[0]?.[0] ?? 0,
    last_slot: sums.at(-1)?.[0] ?? 0,
  };
  for (const [index, column] of NESTED_SUMS.entries()) columns[column] = sums.map((sum) => sum[index]);
  return {
    name,
    known,
    body,
    sums,
    columns: membersOf(columns),
    calls: callsIn(records).map(({ time, position, record, row }) => {
      const { body, labels } = packAlone(record, row, describer);
      const own = membersOf({ slot: slotOf(row.time), outcome: row.kind.outcome, labels, conversation: name });
      return { time, position, columns: `${own},"body":${body}` };
    }),
  };
}
