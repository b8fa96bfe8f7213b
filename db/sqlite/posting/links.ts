import type { Connection } from "@/db/connection";
import type { OtherHalves } from "@/lib/usage/derive/advisor-calls";
import type { LogRecord } from "@/lib/usage/record";

/** Keeps the ties between records, and remembers which other records a change reaches. */
export class Links {
  private readonly changedCalls = new Set<string>();

  constructor(private readonly store: Connection) {}

  add(recordId: number, record: LogRecord) {
    const insert = this.store.statement(
      "insert or ignore into links (ref, side, record_id, called_at) values (?, ?, ?, ?)",
    );
    for (const advice of record.advice ?? []) {
      const side = advice.called && advice.returned ? "both" : advice.called ? "call" : "result";
      insert.run(advice.id, side, recordId, advice.called_at ?? null);
      this.changedCalls.add(advice.id);
    }
    for (const responseKey of record.run_responses ?? []) insert.run(responseKey, "run", recordId, null);
  }

  remove(recordId: number) {
    const removed = this.store.statement("delete from links where record_id = ? returning ref, side").all(recordId);
    for (const { ref, side } of removed as { ref: string; side: string }[])
      if (side !== "run") this.changedCalls.add(ref);
  }

  readonly otherHalves: OtherHalves = {
    returnedElsewhere: (callId) =>
      this.store.statement("select 1 from links where ref = ? and side in ('both', 'result')").get(callId) !==
      undefined,
    calledElsewhereAt: (callId) =>
      this.store.statement("select min(called_at) from links where ref = ? and side = 'call'").pluck().get(callId) as
        | number
        | null,
  };

  /** The records that hold one half of a call that has changed. */
  halvesOfChangedCalls(): number[] {
    return this.store
      .statement(
        "select distinct record_id from json_each(?) cross join links on ref = value and side in ('call', 'result')",
      )
      .pluck()
      .all(JSON.stringify([...this.changedCalls])) as number[];
  }
}
