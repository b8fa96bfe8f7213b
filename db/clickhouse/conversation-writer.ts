import { callCountsOf, measuresOf, packRow, SUMMED } from "@/db/common/timeline";
import { isSameData } from "@/lib/collections";
import type { Changes, NumberedConversation, WrittenConversation } from "@/lib/ledger/store";
import { isForgotten } from "@/lib/usage/dimensions";
import type { StoredRecord } from "@/lib/usage/stored";
import type { Database } from "./database";
import type { Inserts } from "./inserts";
import { WEIGHED } from "./queries/weights";
import { FIRST_AMOUNT, SumTable, slotOf } from "./sum-table";
import type { Described } from "./timeline";
import { packTimeline, Serializer } from "./timeline";
import { changeTotals } from "./totals";

/** A conversation as this store hands it out, and gets it back with its changes. */
export interface Written extends WrittenConversation {
  known: boolean;
  body: string;
}

type Row = Record<string, unknown>;

/** The rows that one conversation has in `usage_rows` and `advisor_calls`, each under its key. */
function rowsOf(
  { id, groupId: group_id, name }: Pick<Written, "id" | "groupId" | "name">,
  records: StoredRecord[],
  serializer: Serializer,
) {
  const conversation = name.toWellFormed();
  const table = new SumTable();
  const described = new Map<string, Described>();
  const calls = new Map<string, Row>();
  let position = 0;
  for (const record of records) {
    for (const row of record.rows) {
      const about = serializer.describe(row);
      const slot = slotOf(row.time);
      described.set(about.json, about);
      table.add(slot, about.kindId, about.json, [0, 0, "", 1, ...measuresOf(packRow(row, 0, 0, 0))]);
      const { outcome } = row.kind;
      if (outcome) {
        const key = { minus_time: -(record.time ?? 0), minus_conversation: -id, minus_position: -position, group_id };
        const body = packTimeline([{ ...record, rows: [row] }], serializer);
        calls.set(`${key.minus_time} ${position} ${group_id}`, {
          ...key,
          slot,
          outcome,
          names: about.names,
          traits: about.traits,
          conversation,
          body,
        });
      }
      position++;
    }
  }

  const usage = new Map<string, Row>();
  let place = 0;
  for (const [index, sum] of table.sums.entries()) {
    const [slot, kind_id, json] = sum;
    place = table.sums[index - 1]?.[0] === slot ? place + 1 : 0;
    const { names, traits } = described.get(json) as Described;
    const row: Row = { slot, conversation_id: id, place, group_id, conversation, kind_id, names, traits };
    for (const [at, column] of SUMMED.entries()) if (sum[FIRST_AMOUNT + at]) row[column] = sum[FIRST_AMOUNT + at];
    usage.set(`${slot} ${place} ${group_id}`, row);
  }
  return { sums: table.sums, described, tables: { usage_rows: usage, advisor_calls: calls } };
}

const KEYS = {
  usage_rows: ["slot", "conversation_id", "place", "group_id"],
  advisor_calls: ["minus_time", "minus_conversation", "minus_position", "group_id"],
};

/** The only writer of conversations and their rows, so that `totals` always equals what it sums. */
export async function changeConversations(database: Database, inserts: Inserts, changes: Changes["conversations"]) {
  const serializer = new Serializer();
  const delta = new SumTable();
  for (const { after, ...change } of changes) {
    const before = change.before as Written | undefined;
    const body = after && packTimeline(after.records, serializer);
    const isInPlace = before?.groupId === after?.groupId;
    if (isInPlace && before?.known === after?.known && before?.body === body) continue;
    const [old, now] = [
      before && rowsOf(before, before.records(), serializer),
      after && rowsOf(after, after.records, serializer),
    ];
    for (const sum of old?.sums ?? []) delta.add(sum[0], sum[1], sum[2], sum, -1);
    for (const sum of now?.sums ?? []) delta.add(sum[0], sum[1], sum[2], sum);

    // A conversation that grows keeps most of its rows, and only the others are sent.
    for (const table of ["usage_rows", "advisor_calls"] as const) {
      for (const [key, row] of old?.tables[table] ?? [])
        if (!now?.tables[table].has(key))
          inserts.remove(table, Object.fromEntries(KEYS[table].map((column) => [column, row[column]])));
      for (const [key, row] of now?.tables[table] ?? [])
        if (!isSameData(row, old?.tables[table].get(key))) inserts.put(table, row);
    }
    if (before && !isInPlace) inserts.remove("timelines", { group_id: before.groupId, id: before.id });
    if (after && now) inserts.put("timelines", { ...headingOf(after, now), body });
  }

  const kinds = [...serializer.kinds.values()];
  const stored = await database.kinds.including(kinds.map(({ id }) => id));
  for (const { id, json } of kinds) if (!stored.has(id)) inserts.put("kinds", { id, body: json });
  await changeTotals(database.server, inserts, delta.sums);
}

/** What a list of conversations is filtered, searched and sorted by. */
function headingOf(
  { id, groupId, name, known, records }: NumberedConversation,
  { sums, described }: ReturnType<typeof rowsOf>,
): Row {
  const [advised, calls, flags] = callCountsOf(records);
  const names = [...described.values()].flatMap((one) => Object.entries(one.names));
  const heading: Row = {
    ...{ group_id: groupId, id, name: name.toWellFormed(), known: Number(known), advised, calls, flags },
    label_values: [...new Set(names.flatMap(([dimension, value]) => (isForgotten(dimension) ? [] : value)))],
    first_slot: sums[0]?.[0] ?? 0,
    last_slot: sums.at(-1)?.[0] ?? 0,
    "sums.slot": sums.map(([slot]) => slot),
    "sums.kind_id": sums.map(([, kindId]) => kindId),
  };
  for (const [at, column] of WEIGHED.entries()) heading[`sums.${column}`] = sums.map((sum) => sum[FIRST_AMOUNT + at]);
  return heading;
}
