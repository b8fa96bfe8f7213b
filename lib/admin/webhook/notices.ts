import { budgetAlerts } from "@/lib/admin/budgets/alerts";
import type { Ledger } from "@/lib/query/ledger";
import type { Forgotten } from "@/lib/usage/forgotten";
import { anomalyAlerts } from "./anomaly-alerts";
import { deliver, type Notice, webhooksIn } from "./deliver";
import { weeklyDigest } from "./weekly-digest";

/** Everything that writes to the webhook. Each lists the messages that are due, whether sent before or not. */
const SOURCES: ((ledger: Ledger, now: number, forgotten: Forgotten) => Promise<Notice[]>)[] = [
  budgetAlerts,
  anomalyAlerts,
  weeklyDigest,
];

/** Resolves to the errors of the messages that could not be sent. */
export async function sendNotices(ledger: Ledger, now = Date.now()): Promise<string[]> {
  if ((await webhooksIn(ledger.settings)).length === 0) return [];
  // While a name is being forgotten, figures and keys are half one way and half the other.
  const forgotten = await ledger.usage.forgotten();
  if ((await ledger.usage.unfinishedJobs()).some(({ kind, error }) => kind === "forget" && !error)) return [];
  const due = await Promise.all(SOURCES.map((source) => source(ledger, now, forgotten)));
  if ((await ledger.usage.forgotten()) !== forgotten) return [];
  return deliver(ledger.settings, due.flat(), now);
}
