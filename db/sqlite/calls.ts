import type { Connection } from "@/db/connection";
import type { Selection } from "@/lib/query/selection";
import type { Outcome } from "@/lib/usage/derive/advisor-calls";
import type { TimeSource } from "@/lib/usage/placement";
import type { StoredRow } from "@/lib/usage/stored";
import { selectionSql } from "./selection-sql";
import { LINE_COLUMN_COUNT, LINE_COLUMNS, storedLine } from "./stored-lines";

export interface ListedCall extends StoredRow {
  responseId: string;
  conversation: string;
  timeSource: TimeSource | null;
  /** Where the next page starts, if this call is the last of its page. */
  cursor: number[];
}

/** Advisor calls, newest first and undated last. A page costs the same wherever in the list it is. */
export async function listCalls(
  store: Connection,
  selection: Selection,
  page: { outcome?: Outcome; after?: number[]; limit: number },
): Promise<ListedCall[]> {
  return store.read(() => {
    const { where, params } = selectionSql(store, selection);
    const [time = params.end, record = 0, position = 0] = page.after ?? [];
    const source = selection.conversations
      ? "records cross join lines"
      : `lines indexed by calls_by_${page.outcome ? "outcome" : "time"} cross join records`;
    const rows = store
      .statement(`select ${LINE_COLUMNS}, records.key, (select name from conversations where id = conversation_id), record_id, position, time_source
        from ${source} on record_id = records.id
        where outcome is not null ${page.outcome ? "and outcome = :outcome" : ""}
          and (lines.time, record_id, position) < (:time, :record, :position) and ${where.replace("lines.time < :end", "+lines.time < :end")}
        order by lines.time desc, record_id desc, position desc limit :limit`)
      .raw()
      .all({ ...params, outcome: page.outcome, time, record, position, limit: page.limit }) as unknown[][];
    return rows.map((row) => {
      const [responseId, conversation, recordId, linePosition, timeSource] = row.slice(LINE_COLUMN_COUNT) as [
        string,
        string,
        number,
        number,
        TimeSource | null,
      ];
      const line = storedLine(store, row);
      return { ...line, responseId, conversation, timeSource, cursor: [line.time ?? 0, recordId, linePosition] };
    });
  });
}
