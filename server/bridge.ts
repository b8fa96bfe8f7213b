import type { Act } from "@/lib/admin";
import type { Ask } from "@/lib/reports";

/** What pages may ask of the server around them. They are bundled apart from it, so it is handed over as a global. */
export interface Bridge {
  ask: Ask;
  act: Act;
}

export const shared = globalThis as typeof globalThis & { advisorLedger: Bridge };

/** Carries the visitor to the pages. The server overwrites whatever a client sent under it. */
export const VISITOR_HEADER = "x-advisor-ledger-visitor";
