import { and, eq, gt, lt } from "drizzle-orm";
import { sessions, tokens } from "./schema";
import type { Store } from "./store";

export type StoredToken = typeof tokens.$inferSelect;

/** False where the name is taken. */
export const addToken = (store: Store, token: StoredToken) =>
  store.write(() => store.orm.insert(tokens).values(token).onConflictDoNothing().run().changes > 0);

export const listTokens = async (store: Store): Promise<StoredToken[]> =>
  store.orm.select().from(tokens).orderBy(tokens.name).all();

export const hasTokens = async (store: Store) => store.statement("select 1 from tokens limit 1").get() !== undefined;

export const findToken = async (store: Store, hash: string) =>
  store.orm.select().from(tokens).where(eq(tokens.hash, hash)).get();

export const removeToken = (store: Store, name: string) =>
  store.write(() => store.orm.delete(tokens).where(eq(tokens.name, name)).run().changes > 0);

export function addSession(store: Store, session: typeof sessions.$inferSelect) {
  return store.write(() => {
    store.orm.delete(sessions).where(lt(sessions.expires_at, Date.now())).run();
    store.orm.insert(sessions).values(session).run();
  });
}

/** A session is only as good as its token, so revoking the one ends the other. */
export async function findSessionToken(store: Store, hash: string): Promise<StoredToken | undefined> {
  const isLive = and(eq(sessions.hash, hash), gt(sessions.expires_at, Date.now()));
  return store.orm.select().from(sessions).innerJoin(tokens, eq(tokens.hash, sessions.token_hash)).where(isLive).get()
    ?.tokens;
}

export const removeSession = (store: Store, hash: string) =>
  store.write(() => store.orm.delete(sessions).where(eq(sessions.hash, hash)).run());
