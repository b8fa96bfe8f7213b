import { addDays, daysFromTo } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { parseUsd } from "@/lib/usage/pricing/money";
import type { Charge } from "./charges";

const MOST_DAYS_A_QUERY = 31;
const PAGE_ROWS = 1000;
const RETRIES = 5;

const fromCents = (cents: string | null | undefined) => (cents ? parseUsd(cents) / 100n : null);

/** Anthropic's cost report for some UTC days, both included. The key is read here, and goes nowhere else. */
export async function fetchCharges(from: string, to: string): Promise<Charge[]> {
  const apiKey = process.env.ANTHROPIC_ADMIN_KEY;
  if (!apiKey)
    throw new LedgerError(
      "refused",
      "Set ANTHROPIC_ADMIN_KEY in the environment, to an Admin key or one with read:analytics.",
    );
  const { default: Anthropic } = await import("@anthropic-ai/sdk");
  const client = new Anthropic({ apiKey, authToken: null, maxRetries: RETRIES, logLevel: "off" });
  const charges: Charge[] = [];
  try {
    for (let first = from; first <= to; first = addDays(first, MOST_DAYS_A_QUERY)) {
      const query = {
        starting_at: `${first}T00:00:00Z`,
        ending_at: `${addDays(first, Math.min(MOST_DAYS_A_QUERY, daysFromTo(first, to)))}T00:00:00Z`,
        time_bucket_width: "1d" as const,
        group_by: ["model" as const],
        limit: PAGE_ROWS,
      };
      for await (const { starting_at, group, cost } of client.beta.organization.analytics.cost.list(query)) {
        charges.push({
          day: String(starting_at).slice(0, 10),
          model: group.model ?? null,
          list: fromCents(cost.list_amount),
          charged: fromCents(cost.amount),
        });
      }
    }
  } catch (error) {
    if (!(error instanceof Anthropic.APIError)) throw error;
    const hint = [401, 403].includes(error.status) ? " It needs an Admin key, or one with read:analytics." : "";
    throw new LedgerError(
      "upstream",
      `Anthropic's cost report ${error.status ? `answered ${error.status}` : "could not be reached"}, so nothing was stored.${hint}`,
    );
  }
  return charges;
}
