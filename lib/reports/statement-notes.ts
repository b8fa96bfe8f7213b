import { counted, dayName, dollars, listed, modelName, sentenceCase, sentences } from "@/lib/format";
import { parseUsd, sumMoney, usdInCents } from "@/lib/usage/pricing/money";
import type { Answer } from "./index";

// What the page and the terminal both say of a statement.

const TEAMS_NAMED = 8;

type Statement = Answer<"statement">;

/** Unknown, not zero, where there is spend and none of it is priced. */
export function statementTotal({ invoice_usd, total, lines, charges }: Statement) {
  if (!invoice_usd && total.cost_usd === "0" && lines.some((line) => line.amount_usd === null)) return null;
  return usdInCents(sumMoney(charges, ({ charged_usd }) => parseUsd(charged_usd ?? "0")));
}

export const PAYER_NAMES = { subscription: "Claude Code on a subscription", cloud: "Bedrock or Vertex" };

export function chargeName({ line, name, charged_usd }: Statement["charges"][number]): string {
  if (line === "product") return `${sentenceCase((name as string).replaceAll(/[_-]/g, " "))} (no logs)`;
  if (line === "difference") return Number(charged_usd) < 0 ? "Logs beyond the bill" : "The rest of the bill";
  return name ?? "Unassigned";
}

function pricesSentence({ discounts, own_prices }: Statement["prices"]) {
  const own = own_prices.length > 0 ? `, your own for ${listed(own_prices.map((model) => modelName(model)))}` : "";
  const off = discounts.map(({ percent, from }) => `${percent}%${from ? ` from ${dayName(from, true)}` : ""}`);
  return `Logged spend is at list prices${own}, ${off.length > 0 ? `less a discount of ${listed(off)}` : "with no discount"}.`;
}

export function changeSentence({ closed_at, changed_since, changed_since_usd, invoice_now_usd }: Statement) {
  if (!closed_at) return undefined;
  const signed = (amount: string | null) => `${Number(amount) > 0 ? "+" : ""}${dollars(amount)}`;
  const teams = changed_since.map(({ team, amount_usd }) => `${team ?? "unassigned"} ${signed(amount_usd)}`);
  return sentences(
    `Closed on ${dayName(closed_at.slice(0, 10), true)}.`,
    teams.length > 0
      ? `Logged spend has since changed by ${signed(changed_since_usd)}: ${listed(teams.length > TEAMS_NAMED ? [...teams.slice(0, TEAMS_NAMED), counted(teams.length - TEAMS_NAMED, "other")] : teams)}.`
      : "Logged spend has not changed since.",
    invoice_now_usd !== null && `The stored bill now says ${dollars(invoice_now_usd)}.`,
  );
}

export const statementNotes = ({
  is_open,
  total,
  billed_usd,
  billed_days,
  billed_workspaces,
  closed_at,
  prices,
}: Statement): string[] => [
  ...(is_open ? ["The period has not ended, so more spend may come."] : []),
  pricesSentence(prices),
  ...(billed_days === null && !closed_at
    ? [
        "A team that owns a workspace of the bill is charged what that was billed, which shows here once the month is closed.",
      ]
    : []),
  ...total.gaps.map(({ what, why }) => `${sentenceCase(what)}: ${why}`),
  billed_usd !== null
    ? `Days are in UTC, as on the bill.${billed_workspaces ? ` The stored bill has ${counted(billed_workspaces, "workspace")}. If you have more, add their reports.` : ""}`
    : `Requests that were never logged are not in it.${billed_days ? ` The stored bill ${closed_at ? "then covered" : "covers"} only ${counted(billed_days, "day")} of it.` : ""}`,
];
