import { eq } from "drizzle-orm";
import type { Connection } from "@/db/connection";
import { settings } from "./schema";

type Key =
  | "revision"
  | "ranked_prices"
  | "ledger_state"
  | "team_rules_revision"
  | "retention_days"
  | "set_aside"
  | "write_tools"
  | "subscriptions"
  | "has_deleted_paths"
  | "many_valued"
  | "clickhouse_database"
  | "usage_in_clickhouse"
  | "webhook_url"
  | "digest_schedule"
  | "site_url"
  | `webhook_free_at ${string}`
  | "closed";

export function readSetting(store: Connection, key: Key): string | undefined {
  return store.statement("select value from settings where key = ?").pluck().get(key) as string | undefined;
}

/** Call it inside a write transaction. */
export function putSetting(store: Connection, key: Key, value: string | undefined) {
  if (value === undefined) store.orm.delete(settings).where(eq(settings.key, key)).run();
  else store.statement("insert or replace into settings values (?, ?)").run(key, value);
}

/** Call it inside a write transaction. */
export function nextNumber(store: Connection, key: "revision" | "team_rules_revision"): number {
  const next = Number(readSetting(store, key) ?? 0) + 1;
  putSetting(store, key, String(next));
  return next;
}
