import type { Connection } from "@/db/connection";
import { currentPrices } from "@/db/settings/price-book";
import type { LoggedCopy } from "@/lib/ingest/types";
import { responseRows } from "@/lib/usage/derive/rows";
import { placeRecord } from "@/lib/usage/placement";
import type { LogRecord } from "@/lib/usage/record";
import { mergedRecord } from "../merged-record";
import { LineWriter } from "./line-writer";
import { Links } from "./links";
import { repostRemainders } from "./remainders";
import { RowBuffer } from "./row-buffer";

const RECORD_COLUMNS = ["id", "key", "kind", "conversation_id", "thread", "time", "time_source", "continues_turn"];
const SIGHTING_COLUMNS = ["record_id", "reading_id", "entry", "line", "body"];

/**
 * One write's worth of changes to what the logs said, and all that follows from them. A changed record is always
 * taken out and derived again from its sightings, so the result cannot depend on the order of imports.
 */
export class Posting {
  private readonly writer: LineWriter;
  private readonly links: Links;
  private readonly records: RowBuffer;
  private readonly sightings: RowBuffer;
  private readonly idsByKey = new Map<string, number>();
  private lastId: number;
  private readonly stale = new Set<number>();
  private readonly changedKeys: string[] = [];

  constructor(private readonly store: Connection) {
    this.writer = new LineWriter(store, currentPrices(store).book);
    this.links = new Links(store);
    this.records = new RowBuffer(store, "records", RECORD_COLUMNS);
    this.sightings = new RowBuffer(store, "sightings", SIGHTING_COLUMNS);
    this.lastId = store.statement("select coalesce(max(id), 0) from records").pluck().get() as number;
  }

  /** Returns how many responses the store had never seen. */
  addSightings(readingId: number, sightings: LoggedCopy[]): number {
    const { store } = this;
    const keys = JSON.stringify(sightings.map(({ record }) => record.id));
    const known = store
      .statement("select records.key, records.id from json_each(?) cross join records on records.key = value")
      .raw()
      .all(keys);
    for (const [key, id] of known as [string, number][]) this.idsByKey.set(key, id);
    let added = 0;
    for (const { record, json = JSON.stringify(record), entry, line } of sightings) {
      let id = this.idsByKey.get(record.id);
      if (!id) {
        id = ++this.lastId;
        this.idsByKey.set(record.id, id);
        this.put(id, record);
        if (record.kind === "response") added++;
      } else if (!store.statement("select 1 from sightings where record_id = ? and body = ?").get(id, json))
        this.stale.add(id);
      this.sightings.add(id, readingId, entry ?? null, line, json);
    }
    return added;
  }

  /** Takes back up to `limit` of a reading's sightings, and returns how many. */
  withdraw(readingId: number, limit: number): number {
    const recordIds = this.store
      .statement(
        "delete from sightings where id in (select id from sightings where reading_id = ? limit ?) returning record_id",
      )
      .pluck()
      .all(readingId, limit) as number[];
    for (const id of recordIds) this.stale.add(id);
    return recordIds.length;
  }

  settle() {
    this.flushRows();
    for (const id of this.stale) this.repost(id);
    this.flushRows();
    for (const id of this.links.halvesOfChangedCalls()) this.repost(id);
    this.flushRows();
    repostRemainders(this.store, this.writer, this.writer.flush(), this.changedKeys);
    this.writer.flush();
  }

  private flushRows() {
    for (const rows of [this.records, this.sightings, this.writer.rows]) rows.flush();
  }

  private repost(id: number) {
    const old = this.store
      .statement("delete from records where id = ? returning key, kind, conversation_id")
      .get(id) as {
      key: string;
      kind: LogRecord["kind"];
      conversation_id: number;
    };
    this.writer.remove({ id, conversationId: old.conversation_id });
    this.links.remove(id);
    this.countRecord(old.conversation_id, old.kind, -1);
    const record = mergedRecord(this.store, id);
    if (record) this.put(id, record);
    else this.changedKeys.push(old.key);
  }

  private put(id: number, record: LogRecord) {
    const place = placeRecord(record);
    const time = place.time ?? 0;
    const conversationId = this.writer.conversations.idOf(place.conversation, place.conversationKnown);
    this.records.add(
      id,
      record.id,
      record.kind,
      conversationId,
      place.thread,
      time,
      place.timeSource,
      Number(place.continuesTurn),
    );
    this.countRecord(conversationId, record.kind, 1);
    this.changedKeys.push(record.id);
    if (record.advice || record.run_responses) this.links.add(id, record);
    if (record.kind === "response") {
      const lines = responseRows(record, this.links.otherHalves);
      this.writer.add({ id, conversationId }, time, lines, { unfinished: record.stop_reason === null });
    }
  }

  private countRecord(conversationId: number, kind: LogRecord["kind"], sign: 1 | -1) {
    const counts = this.writer.conversations.of(conversationId);
    counts.records += sign;
    if (kind === "run") counts.runs += sign;
  }
}
