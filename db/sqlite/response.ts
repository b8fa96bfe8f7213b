import type { Connection } from "@/db/connection";
import type { Via } from "@/lib/ingest/types";
import type { LogRecord } from "@/lib/usage/record";
import { mergedRecord } from "./merged-record";
import { LINE_COLUMNS, storedLine } from "./stored-lines";

export interface Origin {
  import_id: number;
  via: Via;
  imported_at: number;
  file: string;
  line: number | null;
}

const ORIGINS = `select import_id, via, started_at as imported_at, readings.name || coalesce('/' || entry, '') as file, min(line) as line
  from sightings join readings on readings.id = sightings.reading_id
  join import_readings on import_readings.reading_id = readings.id join imports on imports.id = import_id
  where record_id = ? group by import_id, file order by import_id, file limit 100`;

/** One response or run: what the logs said, its lines, and where it was imported from. */
export async function findResponse(store: Connection, key: string) {
  return store.read(() => {
    const id = store.statement("select id from records where key = ?").pluck().get(key) as number | undefined;
    if (!id) return undefined;
    const rows = store
      .statement(`select ${LINE_COLUMNS} from lines where record_id = ? order by position`)
      .raw()
      .all(id);
    return {
      record: mergedRecord(store, id) as LogRecord,
      rows: (rows as unknown[][]).map((row) => storedLine(store, row)),
      origins: store.statement(ORIGINS).all(id) as Origin[],
    };
  });
}
