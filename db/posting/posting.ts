import type { Sighting } from "@/lib/ingest/types";
import { responseLines } from "@/lib/usage/derive-lines";
import { placeRecord } from "@/lib/usage/placement";
import type { LogRecord } from "@/lib/usage/record";
import { mergedRecord } from "../merged-record";
import { currentPrices } from "../price-book";
import type { Store } from "../store";
import { LineWriter } from "./line-writer";
import { Links } from "./links";
import { repostRemainders } from "./remainders";

const PUT_RECORD = `insert into records (id, key, kind, conversation_id, thread, time, time_source, continues_turn)
  values (?, ?, ?, ?, ?, ?, ?, ?)`;

/**
 * One write's worth of changes to what the logs said, and all that follows from them. A changed record is always
 * taken out and derived again from its sightings, so the result cannot depend on the order of imports.
 */
export class Posting {
  private readonly writer: LineWriter;
  private readonly links: Links;
  private readonly stale = new Set<number>();
  private readonly changedKeys: string[] = [];

  constructor(private readonly store: Store) {
    this.writer = new LineWriter(store, currentPrices(store).book);
    this.links = new Links(store);
  }

  /** Returns whether the store had never seen this record. */
  addSighting(readingId: number, { record, entry, line }: Sighting): boolean {
    const { store } = this;
    const body = JSON.stringify(record);
    const knownId = store.statement("select id from records where key = ?").pluck().get(record.id) as
      | number
      | undefined;
    const id = knownId ?? this.put(null, record);
    if (knownId && !store.statement("select 1 from sightings where record_id = ? and body = ?").get(id, body))
      this.stale.add(id);
    store
      .statement("insert into sightings (record_id, reading_id, entry, line, body) values (?, ?, ?, ?, ?)")
      .run(id, readingId, entry ?? null, line, body);
    return knownId === undefined;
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
    for (const id of this.stale) this.repost(id);
    for (const id of this.links.halvesOfChangedCalls()) this.repost(id);
    repostRemainders(this.store, this.writer, this.writer.flush(), this.changedKeys);
    this.writer.flush();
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

  private put(knownId: number | null, record: LogRecord): number {
    const place = placeRecord(record);
    const time = place.time ?? 0;
    const conversationId = this.writer.conversations.idOf(place.conversation, place.conversationKnown);
    const id = this.store
      .statement(PUT_RECORD)
      .run(
        knownId,
        record.id,
        record.kind,
        conversationId,
        place.thread,
        time,
        place.timeSource,
        Number(place.continuesTurn),
      ).lastInsertRowid as number;
    this.countRecord(conversationId, record.kind, 1);
    this.changedKeys.push(record.id);
    if (record.advice || record.run_responses) this.links.add(id, record);
    if (record.kind === "response") {
      const lines = responseLines(record, this.links.otherHalves);
      this.writer.add({ id, conversationId }, time, lines, { unfinished: record.stop_reason === null });
    }
    return id;
  }

  private countRecord(conversationId: number, kind: LogRecord["kind"], sign: 1 | -1) {
    const counts = this.writer.conversations.of(conversationId);
    counts.records += sign;
    if (kind === "run") counts.runs += sign;
  }
}
