import type { IncomingMessage } from "node:http";
import { parse, serialize } from "cookie";
import { RateLimiterMemory } from "rate-limiter-flexible";
import { isLoopback } from "@/lib/admin/access/loopback";
import { allows, type Scope } from "@/lib/admin/access/scope";
import { hashOf, newSecret } from "@/lib/admin/access/secrets";
import { LedgerError } from "@/lib/errors";
import type { SettingsStore, StoredToken } from "@/lib/query/settings-store";
import { type Address, cameThroughProxy, clientOf, hasOwnHost, hasOwnOrigin } from "./origin";

const COOKIE = "advisor_ledger_session";
const SESSION_SECONDS = 30 * 24 * 3600;
/** Counted from a token's latest use. */
const PROVEN_SECONDS = 7 * 24 * 3600;
const FAILURES = { points: 10, duration: 300 };

/** Who is asking. No name means that the server is open. */
export interface Visitor {
  scope: Scope;
  name?: string;
}

const sessionIn = (request: IncomingMessage) => parse(request.headers.cookie ?? "")[COOKIE];

/** The one check that every request passes, before any route or page sees it. */
export class Gate {
  private readonly failures = new RateLimiterMemory(FAILURES);
  /** A token that has worked from an address goes on working there, so that one bad sender cannot stop its neighbours. */
  private readonly proven = new RateLimiterMemory({ points: 1, duration: PROVEN_SECONDS });

  constructor(
    private readonly settings: SettingsStore,
    private readonly address: Address,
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
    const token = bearer
      ? await this.verify(request, bearer)
      : await this.settings.findSessionToken(hashOf(sessionIn(request) ?? ""));
    if (!token)
      throw new LedgerError(
        "unauthorized",
        "Send a token as Authorization: Bearer. `advisor-ledger token create` makes one.",
      );
    if (!allows(token.scope, needed))
      throw new LedgerError("forbidden", `This needs the ${needed} scope, and the token has ${token.scope}.`);
    return { scope: token.scope, name: token.name };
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
    return this.cookie(request, session, SESSION_SECONDS);
  }

  async signOut(request: IncomingMessage): Promise<string> {
    const session = sessionIn(request);
    if (session) await this.settings.removeSession(hashOf(session));
    return this.cookie(request, "", 0);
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

  private cookie({ headers }: IncomingMessage, value: string, maxAge: number) {
    const secure = headers.origin?.startsWith("https:") || headers["x-forwarded-proto"] === "https";
    return serialize(COOKIE, value, { httpOnly: true, sameSite: "lax", path: "/", secure, maxAge });
  }
}
