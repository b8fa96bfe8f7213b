import { counted } from "@/lib/format";
import type { LimitAction, LimitOutcome } from "@/lib/headroom";
import { LIMIT_OUTCOMES, OUTCOME_NAMES } from "@/lib/headroom";

/** What can be said of a budget, the most urgent first. */
export const BUDGET_STATES = {
  over_budget: { name: "Over budget", tone: "bad" },
  over_today: { name: "Over today's limit", tone: "bad" },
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

export const ACTION_NAMES: Record<LimitAction, string> = {
  warn: "Only send an alert",
  "no-advisor": "No advisor for new conversations",
  stop: "Stop requests",
};

/** As in "Stopped: 12 requests". */
export const eventCounts = ({ requests }: { requests: Record<LimitOutcome, number> }) =>
  LIMIT_OUTCOMES.filter((outcome) => requests[outcome] > 0).map(
    (outcome) => `${OUTCOME_NAMES[outcome]}: ${counted(requests[outcome], "request")}`,
  );
