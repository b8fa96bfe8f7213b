import type { Connection } from "@/db/connection";
import { putSetting, readSetting } from "@/db/settings/values";
import { LedgerError } from "@/lib/errors";
import { DERIVED_TABLES } from "./group-store";

// A data folder keeps its usage in one store only, or a page would show a part of the spend as all of it.

const LOGGED_TABLES = ["imports", "passes", "import_passes", "copies", "holdings", "scores", "forgotten"];
const HANDED_OVER = "This data folder keeps its usage in ClickHouse. Set ADVISOR_LEDGER_CLICKHOUSE_URL.";

export const isHandedOver = (connection: Connection) => readSetting(connection, "usage_in_clickhouse") !== undefined;

export const holdsUsage = (connection: Connection) =>
  connection.statement("select 1 from imports union all select 1 from forgotten").get() !== undefined;

export function refuseIfHandedOver(connection: Connection) {
  if (isHandedOver(connection)) throw new LedgerError("conflict", HANDED_OVER);
}

/** Empties the tables of usage. Call it inside a write transaction. */
export function handOver(connection: Connection) {
  if (holdsUsage(connection)) putSetting(connection, "has_deleted_paths", "yes");
  for (const table of [...LOGGED_TABLES, ...DERIVED_TABLES]) connection.sqlite.exec(`delete from ${table}`);
  putSetting(connection, "usage_in_clickhouse", "yes");
}
