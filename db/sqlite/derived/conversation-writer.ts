import { callCountsOf, MEASURES, measuresOf, type PackedRecord, packRecord, packRow } from "@/db/common/timeline";
import type { Connection } from "@/db/connection";
import { currentPrices } from "@/db/settings/price-book";
import { Catalog } from "@/db/sqlite/catalog";
import { RowBuffer } from "@/db/sqlite/row-buffer";
import { isSameData } from "@/lib/collections";
import type { NumberedConversation, WrittenConversation } from "@/lib/ledger/store";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { StoredRecord } from "@/lib/usage/stored";
import { Interner } from "./interner";
import { ranksOf } from "./ranks";
import { TotalsDelta } from "./totals-delta";
import { TotalsKey } from "./totals-key";

/** A conversation as this store hands it out, and gets it back with its changes. */
export interface Written extends WrittenConversation {
  packed: PackedRecord[];
}

const HEADING = [
  "group_id",
  "first_time",
  "last_time",
  "known",
  "advised",
  "calls",
  "flags",
  "cost_rank",
  "advisor_rank",
];

/** The only writer of conversations and their rows, so that `totals` always equals the rows that it sums. */
export class ConversationWriter {
  private readonly catalog: Catalog;
  private readonly interner: Interner;
  private readonly book: PriceBook;
  private readonly totals = new TotalsDelta();
  private readonly buffers: Record<"conversations" | "timelines" | "rows" | "calls", RowBuffer>;

  constructor(private readonly connection: Connection) {
    this.catalog = new Catalog(connection);
    this.interner = new Interner(connection);
    this.book = currentPrices(connection).book;
    this.buffers = {
      conversations: new RowBuffer(connection, "conversations", ["id", "name", ...HEADING]),
      timelines: new RowBuffer(connection, "timelines", ["conversation_id", "body"]),
      rows: new RowBuffer(connection, "usage_rows", [
        "names_id",
        "kind_id",
        "time",
        "conversation_id",
        "position",
        "setup_id",
        ...MEASURES,
      ]),
      calls: new RowBuffer(connection, "calls", [
        "conversation_id",
        "position",
        "time",
        "outcome",
        "names_id",
        "kind_id",
        "setup_id",
        "body",
      ]),
    };
  }

  /** Only the rows from the first changed record on are written again, which for a growing conversation are few. */
  write({ id, groupId, name, known, records }: NumberedConversation, before: Written | undefined) {
    const packed = records.map((record) => this.pack(record));
    let same = 0;
    while (before && same < packed.length && isSameData(before.packed[same], packed[same])) same++;
    if (before) this.removeRows(before, same);
    let position = 0;
    for (const [index, record] of packed.entries()) {
      if (index >= same) this.addRows(id, position, record, records[index] as StoredRecord);
      position += record[6].length;
    }
    const times = [packed[0]?.[3] ?? 0, packed.at(-1)?.[3] ?? 0];
    const heading = [
      groupId,
      ...times,
      Number(known),
      ...callCountsOf(records),
      ...ranksOf(packed, this.catalog, this.book),
    ];
    if (before) {
      this.connection
        .statement(`update conversations set (${HEADING}) = (${HEADING.map(() => "?")}) where id = ?`)
        .run(...heading, id);
      if (same < Math.max(packed.length, before.packed.length))
        this.connection
          .statement("update timelines set body = ? where conversation_id = ?")
          .run(JSON.stringify(packed), id);
    } else {
      this.buffers.conversations.add(id, name, ...heading);
      this.buffers.timelines.add(id, JSON.stringify(packed));
    }
  }

  remove(written: Written) {
    this.removeRows(written, 0);
    this.connection.statement("delete from conversations where id = ?").run(written.id);
    this.connection.statement("delete from timelines where conversation_id = ?").run(written.id);
  }

  flush() {
    for (const buffer of Object.values(this.buffers)) buffer.flush();
    this.totals.apply(this.connection, new TotalsKey(this.connection, this.catalog, this.interner));
  }

  private pack(record: StoredRecord): PackedRecord {
    const { labelIds, kindId } = this.interner;
    return packRecord(
      record,
      record.rows.map((row) => packRow(row, ...labelIds(row.labels), kindId(row.kind))),
    );
  }

  private addRows(id: number, firstPosition: number, packed: PackedRecord, record: StoredRecord) {
    const time = packed[3];
    for (const [index, row] of packed[6].entries()) {
      const [setupId, namesId, kindId] = row;
      const measures = measuresOf(row);
      this.buffers.rows.add(namesId, kindId, time, id, firstPosition + index, setupId, ...measures);
      this.totals.add(time, row, measures, 1);
      const outcome = record.rows[index]?.kind.outcome;
      if (outcome)
        this.buffers.calls.add(
          id,
          firstPosition + index,
          time,
          outcome,
          namesId,
          kindId,
          setupId,
          JSON.stringify(packRecord(record, [row])),
        );
    }
  }

  private removeRows({ id, packed: records }: Written, firstRecord: number) {
    const remove = this.connection.statement(
      "delete from usage_rows where names_id = ? and kind_id = ? and time = ? and conversation_id = ? and position = ?",
    );
    let position = records.slice(0, firstRecord).reduce((count, record) => count + record[6].length, 0);
    this.connection.statement("delete from calls where conversation_id = ? and position >= ?").run(id, position);
    for (const record of records.slice(firstRecord)) {
      for (const row of record[6]) {
        remove.run(row[1], row[2], record[3], id, position++);
        this.totals.add(record[3], row, measuresOf(row), -1);
      }
    }
  }
}
