import { LedgerError } from "@/lib/errors";
import { dollars, percent } from "@/lib/format";
import type { Ledger } from "@/lib/query/ledger";
import { type BudgetStatus, budgetStatuses } from "./status";

const WARNING_SHARE = 0.8;
const TIMEOUT_MS = 10_000;

function reachedThresholds(budget: BudgetStatus): { threshold: string; text: string }[] {
  const subject = `Budget "${budget.name}"${budget.filter.length ? ` (${budget.filter.join(", ")})` : ""}`;
  const spent = `${dollars(budget.spent_usd)} of ${dollars(budget.monthly_usd)} spent in ${budget.month}`;
  const reached = [];
  if (budget.over_spend) reached.push({ threshold: "over", text: `${subject} is over its limit: ${spent}.` });
  else if ((budget.spent_share ?? 0) >= WARNING_SHARE) {
    reached.push({
      threshold: "near",
      text: `${subject} has reached ${percent(WARNING_SHARE)} of its limit: ${spent}.`,
    });
  }
  if (budget.over_truncation) {
    const rate = `${percent(budget.truncation_rate)} of advice was cut off in ${budget.month}`;
    reached.push({
      threshold: "truncation",
      text: `${subject}: ${rate}, above the ceiling of ${budget.max_truncation_percent}%.`,
    });
  }
  return reached;
}

/** Slack reads these three as markup, with which a tag could mention a whole channel. */
const asSlackText = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** The URL is a secret, so no message repeats it. */
export async function postToWebhook(url: string, text: string) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ text: asSlackText(text), mrkdwn: false }),
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
  await response?.body?.cancel();
  if (!response?.ok)
    throw new LedgerError(
      "upstream",
      response ? `The webhook answered ${response.status}.` : "The webhook could not be reached.",
    );
}

/** Tells the webhook of each threshold once a month. One that could not be told is tried again at the next check. */
export async function sendAlerts(ledger: Ledger, now = Date.now()) {
  const { settings } = ledger;
  const { url } = await settings.readWebhook();
  if (!url) return;
  for (const budget of await budgetStatuses(ledger, now)) {
    for (const { threshold, text } of reachedThresholds(budget)) {
      const alert = { budget: budget.name, month: budget.month, threshold };
      if (!(await settings.claimAlert(alert))) continue;
      try {
        await postToWebhook(url, text);
      } catch (error) {
        await settings.releaseAlert(alert);
        await settings.noteWebhookError((error as Error).message);
        throw error;
      }
      await settings.noteWebhookError(undefined);
    }
  }
}
