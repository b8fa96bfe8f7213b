// What a sender with limits and the ledger tell each other, every few seconds.

export const LIMIT_ACTIONS = ["warn", "no-advisor", "stop"] as const;
export type LimitAction = (typeof LIMIT_ACTIONS)[number];

/** What became of a request at a limit. The last three passed although a limit applied, or might have. */
export const LIMIT_OUTCOMES = ["stopped", "withdrawn", "not_held", "untied", "unpriced"] as const;
export type LimitOutcome = (typeof LIMIT_OUTCOMES)[number];

export const OUTCOME_NAMES: Record<LimitOutcome, string> = {
  stopped: "Stopped",
  withdrawn: "Sent without the advisor",
  not_held: "Passed, since the advisor could not be withdrawn",
  untied: "Passed, since it had no conversation id",
  unpriced: "Not counted, since it has no list price or was cut short",
};

/** A request's value of each dimension that it has one of. */
export type RequestLabels = Record<string, string>;

/** The most label sets, and the most events, that one call carries. */
export const MOST_AT_ONCE = 1000;

/** What is left of one budget's day or month, for the requests that have some labels. */
export interface Headroom {
  budget: string;
  /** A digest of the budget, and of the team rules if it goes by team. */
  revision: string;
  /** For a budget on each value of a label: this one, as DIMENSION=VALUE. */
  value: string | null;
  period: "day" | "month";
  action: Exclude<LimitAction, "warn">;
  limit_usd: string;
  left_usd: string;
  resets_at: string;
  /** The limit applies to every request with these labels. Null stands for none. */
  when: Record<string, string | null>;
  /** For a budget that counts only some iterations. Models have their canonical ids. */
  roles: string[] | null;
  models: string[] | null;
}

/** Requests of one conversation that met a limit in the same way. A sender repeats it, by its id, with the latest count. */
export interface LimitEvent {
  id: string;
  /** Null for a limit that is the sender's own option. */
  budget: string | null;
  outcome: LimitOutcome;
  conversation: string | null;
  value: string | null;
  requests: number;
  last_at: number;
}

export interface HeadroomQuestion {
  labels: RequestLabels[];
  events: LimitEvent[];
  /** The `cursor` of the last answer. */
  cursor: number;
  /** False where the sender only reports its events. */
  enforce: boolean;
}

export interface HeadroomAnswer {
  /** Headroom of any other revision no longer holds. */
  revisions: string[];
  /** The dimensions that budgets go by. A sender need not tell others apart. */
  dimensions: string[];
  headroom: Headroom[];
  /** The conversations that began without the advisor, as senders with the same token have reported since `cursor`. */
  without_advisor: { conversation: string; budget: string; value: string | null }[];
  cursor: number;
  /** The page on which a budget is raised. */
  raise_at: string;
}

/** Whether a request with these models could add to a budget that counts only some iterations. */
export function couldCount(
  { roles, models }: Pick<Headroom, "roles" | "models">,
  executor?: string | null,
  advisor?: string | null,
) {
  const counts = (role: string, model?: string | null) => countsIteration({ roles, models }, role, model);
  return counts("executor", executor) || (Boolean(advisor) && counts("advisor", advisor));
}

export const countsIteration = (
  { roles, models }: Pick<Headroom, "roles" | "models">,
  role: string,
  model?: string | null,
) => (roles?.includes(role) ?? true) && (models?.includes(model ?? "") ?? true);
