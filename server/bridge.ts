import type { Act } from "@/lib/admin";
import type { Only } from "@/lib/query/limited";
import type { Actor } from "@/lib/query/settings-store";
import type { Ask, ReportName } from "@/lib/reports";
import type { Freshness } from "./engine";
import type { Visitor } from "./gate";

/** What the app may ask of the server around it. It is bundled apart, without SQLite, so this is handed over as a global. */
export interface Bridge {
  /** A "recent" answer to a replay may be a few minutes old. */
  asking(only: Only, freshness?: Freshness): Ask;
  acting(actor: Actor): Act;
  /** Those of a page's period and filters that a report takes. */
  scopeFor(name: ReportName, scope: object): object;
  /** For the page being drawn. Next itself lets a page answer only 200 or 404. */
  setStatus(status: number): void;
  /** Answers a request from the table of routes. */
  api(request: Request): Promise<Response>;
}

export const shared = globalThis as typeof globalThis & { advisorLedger: Bridge };

/** Carries the visitor to the pages and the API. The server overwrites whatever a client sent under it. */
export const VISITOR_HEADER = "x-advisor-ledger-visitor";

export const visitorIn = (headers: Pick<Headers, "get">): Visitor | null =>
  JSON.parse(decodeURIComponent(headers.get(VISITOR_HEADER) ?? "null"));

/**
 * Carries the path and query that passed the API's access check. Next may reach a route by another spelling of its path,
 * so the API goes by this alone. The server removes whatever a client sent under it.
 */
export const ADMITTED_HEADER = "x-advisor-ledger-admitted";
