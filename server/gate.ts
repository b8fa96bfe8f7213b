import type { IncomingMessage } from "node:http";
import { parse, serialize } from "cookie";
import { RateLimiterMemory } from "rate-limiter-flexible";
import { accessOf, type SignInSettings } from "@/lib/admin/access/people";
import { hashOf, newSecret } from "@/lib/admin/access/tokens";
import { LedgerError } from "@/lib/errors";
import { isLoopback } from "@/lib/loopback";
import type { Only } from "@/lib/query/limited";
import type { Actor, Person, SettingsStore, StoredToken } from "@/lib/query/settings-store";
import { allows, type Scope } from "@/lib/scope";
import { type Address, cameThroughProxy, clientOf, hasOwnHost, hasOwnOrigin } from "./origin";

const COOKIE = "advisor_ledger_session";
const SESSION_SECONDS = 30 * 24 * 3600;
/** Counted from a token's latest use. */
const PROVEN_SECONDS = 7 * 24 * 3600;
/** The provider is asked only at sign-in, so this is how long access that it withdraws can last. */
const PERSON_SESSION_SECONDS = 8 * 3600;
const FAILURES = { points: 10, duration: 300 };

/** Who is asking. No name means that the server is open. */
export interface Visitor {
  scope: Scope;
  name?: string;
  /** The person that the token was made for. */
  user?: string | null;
  only?: Only;
}

/** Only a browser sends an Origin with a change. */
export const actorOf = (visitor: Visitor | undefined, hasOrigin: boolean): Actor => ({
  who: visitor?.name ?? null,
  via: hasOrigin ? "page" : "api",
});

const holderOf = ({ scope, name, user, filter }: StoredToken): Visitor => ({
  ...{ scope, name, user },
  only: filter.length > 0 ? filter : undefined,
});

const sessionIn = (request: IncomingMessage) => parse(request.headers.cookie ?? "")[COOKIE];

/** The one check that every request passes, before any route or page sees it. */
export class Gate {
  private readonly failures = new RateLimiterMemory(FAILURES);
  /** A token that has worked from an address goes on working there, so that one bad sender cannot stop its neighbours. */
  private readonly proven = new RateLimiterMemory({ points: 1, duration: PROVEN_SECONDS });

  constructor(
    private readonly settings: SettingsStore,
    private readonly address: Address,
    readonly signInSettings?: SignInSettings,
  ) {}

  async admit(request: IncomingMessage, needed: Scope | "public"): Promise<Visitor | undefined> {
    const isWrite = !["GET", "HEAD"].includes(request.method ?? "");
    if (isWrite && !hasOwnOrigin(request, this.address))
      throw new LedgerError("forbidden", "Writes from another site's pages are refused.");
    const bearer = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
    const isOpen = await this.isOpenTo(request);
    // A valid token is something that no foreign page has, whatever name it reached the server by.
    if (!hasOwnHost(request, this.address) && (isOpen || !bearer || needed === "public")) {
      throw new LedgerError(
        "forbidden",
        "This Host is not the server's. Behind a proxy, set ADVISOR_LEDGER_URL to the address that users type.",
      );
    }
    if (needed === "public") return undefined;
    if (isOpen) return { scope: "admin" };
    const visitor = bearer
      ? holderOf(await this.verify(request, bearer))
      : await this.visitorWith(sessionIn(request) ?? "");
    if (!visitor)
      throw new LedgerError(
        "unauthorized",
        "Send a token as Authorization: Bearer. `advisor-ledger token create` makes one.",
      );
    if (!allows(visitor.scope, needed))
      throw new LedgerError("forbidden", `This needs the ${needed} scope, and you have ${visitor.scope}.`);
    return visitor;
  }

  /** Returns the cookie to set. It holds a secret of its own, never the token. */
  async signIn(request: IncomingMessage, secret: string): Promise<string> {
    const token = await this.verify(request, secret);
    if (!allows(token.scope, "read"))
      throw new LedgerError("forbidden", "An ingest token can only send logs. Sign in with a read or an admin token.");
    const session = newSecret("session");
    await this.settings.addSession({
      hash: hashOf(session),
      token_hash: token.hash,
      expires_at: Date.now() + SESSION_SECONDS * 1000,
    });
    return this.cookie(request, COOKIE, session, SESSION_SECONDS);
  }

  /** The cookie to set, or undefined for someone whom the settings do not let in. */
  async signInPerson(request: IncomingMessage, person: Person): Promise<string | undefined> {
    if (!this.accessOf(person)) return undefined;
    const session = newSecret("session");
    const expires_at = Date.now() + PERSON_SESSION_SECONDS * 1000;
    await this.settings.addPersonSession({ ...person, hash: hashOf(session), expires_at });
    return this.cookie(request, COOKIE, session, PERSON_SESSION_SECONDS);
  }

  async signOut(request: IncomingMessage): Promise<string> {
    const session = sessionIn(request);
    if (session) await this.settings.removeSession(hashOf(session));
    return this.cookie(request, COOKIE, "", 0);
  }

  /** Where the browser of an admitted request finds this server. */
  originOf({ headers }: IncomingMessage): string {
    return this.address.publicUrl?.origin ?? `http://${headers.host}`;
  }

  cookie({ headers }: IncomingMessage, name: string, value: string, maxAge: number) {
    const secure =
      (headers.origin ?? this.address.publicUrl?.origin)?.startsWith("https:") ||
      headers["x-forwarded-proto"] === "https";
    return serialize(name, value, { httpOnly: true, sameSite: "lax", path: "/", secure, maxAge });
  }

  private accessOf(person: Person) {
    return this.signInSettings && accessOf(person, this.signInSettings);
  }

  /** A person's scope is worked out at every request, so taking them off the lists ends their sessions. */
  private async visitorWith(session: string): Promise<Visitor | undefined> {
    const person = await this.settings.findSessionPerson(hashOf(session));
    if (!person) {
      const token = await this.settings.findSessionToken(hashOf(session));
      return token && holderOf(token);
    }
    const access = this.accessOf(person);
    return access && { ...access, name: person.unverified ? `${person.email} (unverified)` : person.email };
  }

  private async isOpenTo(request: IncomingMessage): Promise<boolean> {
    const { host, publicUrl } = this.address;
    return isLoopback(host) && !publicUrl && !cameThroughProxy(request) && !(await this.settings.isClosed());
  }

  private async verify(request: IncomingMessage, secret: string): Promise<StoredToken> {
    const client = clientOf(request);
    const hash = hashOf(secret);
    const failed = await this.failures.get(client);
    if (failed?.remainingPoints === 0 && !(await this.proven.get(`${client} ${hash}`))) {
      throw new LedgerError(
        "too_many_attempts",
        `Too many wrong tokens. Try again in ${Math.ceil(failed.msBeforeNext / 60_000)} min.`,
      );
    }
    const token = await this.settings.findToken(hash);
    await (token ? this.proven.set(`${client} ${hash}`, 1, PROVEN_SECONDS) : this.failures.penalty(client));
    if (!token) throw new LedgerError("unauthorized", "This token is wrong, or has been revoked.");
    return token;
  }
}
