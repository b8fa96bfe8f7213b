import { and, eq, gt, lt } from "drizzle-orm";
import type { AccessSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { personSessions, sessions, tokens } from "./schema";
import { putSetting, readSetting } from "./values";

export function accessSettings(connection: Connection): AccessSettings {
  const { orm } = connection;
  return {
    addToken: (token) =>
      connection.write(() => orm.insert(tokens).values(token).onConflictDoNothing().run().changes > 0),
    listTokens: async () => orm.select().from(tokens).orderBy(tokens.name).all(),
    isClosed: async () =>
      readSetting(connection, "closed") !== undefined ||
      connection.statement("select 1 from tokens limit 1").get() !== undefined,
    close: () => connection.write(() => putSetting(connection, "closed", "yes")),
    findToken: async (hash) => orm.select().from(tokens).where(eq(tokens.hash, hash)).get(),
    changeToken: (hash, changes) =>
      connection.write(() => orm.update(tokens).set(changes).where(eq(tokens.hash, hash)).run()),
    removeToken: (name, keepAnAdmin) =>
      connection.write(() => {
        const admins = orm.select().from(tokens).where(eq(tokens.scope, "admin")).all();
        if (keepAnAdmin && admins.length === 1 && admins[0]?.name === name) return "last_admin";
        if (orm.delete(tokens).where(eq(tokens.name, name)).run().changes === 0) return false;
        putSetting(connection, "closed", "yes");
        return true;
      }),
    addSession: (session) =>
      connection.write(() => {
        orm.delete(sessions).where(lt(sessions.expires_at, Date.now())).run();
        orm.insert(sessions).values(session).run();
      }),
    // A session is only as good as its token, so revoking the one ends the other.
    async findSessionToken(hash) {
      const isLive = and(eq(sessions.hash, hash), gt(sessions.expires_at, Date.now()));
      return orm.select().from(sessions).innerJoin(tokens, eq(tokens.hash, sessions.token_hash)).where(isLive).get()
        ?.tokens;
    },
    addPersonSession: (session) =>
      connection.write(() => {
        orm.delete(personSessions).where(lt(personSessions.expires_at, Date.now())).run();
        orm.insert(personSessions).values(session).run();
      }),
    async findSessionPerson(hash) {
      const isLive = and(eq(personSessions.hash, hash), gt(personSessions.expires_at, Date.now()));
      return orm.select().from(personSessions).where(isLive).get();
    },
    listSignedIn: async () =>
      orm
        .selectDistinct({ email: personSessions.email })
        .from(personSessions)
        .all()
        .map(({ email }) => email),
    signOutPerson: (email) =>
      connection.write(() => orm.delete(personSessions).where(eq(personSessions.email, email)).run()),
    removeSession: (hash) =>
      connection.write(() => {
        for (const table of [sessions, personSessions]) orm.delete(table).where(eq(table.hash, hash)).run();
      }),
  };
}
