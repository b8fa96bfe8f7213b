import { eq } from "drizzle-orm";
import type { Connection } from "@/db/connection";
import { settings } from "./schema";

type Key = "revision" | "ranked_prices" | "webhook_url" | "webhook_free_at" | "closed";

export function readSetting(store: Connection, key: Key): string | undefined {
  return store.statement("select value from settings where key = ?").pluck().get(key) as string | undefined;
}

/** Inside a write. */
export function putSetting(store: Connection, key: Key, value: string | undefined) {
  if (value === undefined) store.orm.delete(settings).where(eq(settings.key, key)).run();
  else store.statement("insert or replace into settings values (?, ?)").run(key, value);
}

/** Changes whenever a figure might, so that an answer can be kept until then. */
export const revisionOf = async (store: Connection) => readSetting(store, "revision") ?? "0";

/** Inside a write. */
export function bumpRevision(store: Connection): number {
  const revision = Number(readSetting(store, "revision") ?? 0) + 1;
  putSetting(store, "revision", String(revision));
  return revision;
}
