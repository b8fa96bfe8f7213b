import { eq } from "drizzle-orm";
import { settings } from "./schema";
import type { Store } from "./store";

type Key = "revision" | "ranked_prices" | "webhook_url" | "webhook_error";

export function readSetting(store: Store, key: Key): string | undefined {
  return store.statement("select value from settings where key = ?").pluck().get(key) as string | undefined;
}

/** Inside a write. */
export function putSetting(store: Store, key: Key, value: string | undefined) {
  if (value === undefined) store.orm.delete(settings).where(eq(settings.key, key)).run();
  else store.statement("insert or replace into settings values (?, ?)").run(key, value);
}

/** Changes whenever a figure might, so that an answer can be kept until then. */
export const revisionOf = async (store: Store) => readSetting(store, "revision") ?? "0";

/** Inside a write. */
export function bumpRevision(store: Store): number {
  const revision = Number(readSetting(store, "revision") ?? 0) + 1;
  putSetting(store, "revision", String(revision));
  return revision;
}
