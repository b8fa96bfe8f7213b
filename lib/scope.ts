export const SCOPES = ["ingest", "read", "admin"] as const;
export type Scope = (typeof SCOPES)[number];

/** `ingest` does not include `read`, nor the reverse: a service that logs need not see the team's spend. */
export const allows = (held: Scope, needed: Scope) => held === "admin" || held === needed;
