/** What can be said of a budget, the most urgent first. */
export const BUDGET_STATES = {
  over_budget: { name: "Over budget", tone: "bad" },
  over_ceiling: { name: "Too much truncation", tone: "bad" },
  may_be_over: { name: "May be over", tone: "warn" },
  used_up: { name: "Used up", tone: "warn" },
  heading_over: { name: "Heading over", tone: "warn" },
  nearly_spent: { name: "Nearly spent", tone: "warn" },
  matches_nothing: { name: "Matches nothing", tone: "warn" },
  no_spend: { name: "Nothing logged this month", tone: "unsure" },
  cannot_tell: { name: "Cannot tell", tone: "unsure" },
  too_early: { name: "Too early to tell", tone: "unsure" },
  on_track: { name: "On track", tone: "good" },
} as const;

export type BudgetState = keyof typeof BUDGET_STATES;

/** Null where all that was spent has an unknown cost. */
export const knownSpend = (budget: { spent_usd: string; is_spend_unknown: boolean }) =>
  budget.is_spend_unknown ? null : budget.spent_usd;

/** The share of its limit at which a budget is nearly spent, and sends its first alert. */
export const WARNING_SHARE = 0.8;
