import type { Notice } from "@/lib/admin/webhook/deliver";
import { siteUrlIn } from "@/lib/admin/webhook/schedule";
import { dollars, filterName, percent, sentences } from "@/lib/format";
import { pathTo } from "@/lib/message";
import type { Ledger } from "@/lib/query/ledger";
import { filters } from "@/lib/query/query";
import { standoutSentence } from "@/lib/reports/standout";
import { WARNING_SHARE } from "./states";
import { type BudgetStatus, budgetStatuses } from "./status";

/** With a threshold and a period, one alert's key. With fewer parts, a prefix that matches several. */
export const alertKey = (name: string, ...parts: string[]) => ["budget", JSON.stringify(name), ...parts].join(":");

const AT_THE_LIMIT = {
  warn: undefined,
  "no-advisor": "New conversations get no advisor until it resets.",
  stop: "Its requests are stopped until it resets.",
};

function alertsOf(ledger: Ledger, budget: BudgetStatus): Notice[] {
  const { name, month, today, tz, each, reach, monthly_usd, daily_usd } = budget;
  const subject = `Budget "${name}"${budget.filter.length ? ` (${budget.filter.join(", ")})` : ""}`;
  const keyOf = (threshold: string, ...value: string[]) =>
    alertKey(name, threshold, threshold === "daily" ? today : month, ...value.map((one) => JSON.stringify(one)));
  const overKey = keyOf("over");

  function notice(threshold: string, text: string, value?: string): Notice {
    const filter = value
      ? [...budget.filter.filter((one) => !one.startsWith(`${each}=`)), `${each}=${value}`]
      : budget.filter;
    const period = threshold === "daily" ? { from: today, to: today } : { from: budget.from, to: budget.to };
    const ofToday = { from: today, to: today, tz, filter: filters.parse(filter) };
    const isTruncation = threshold === "truncation";
    return {
      key: value ? keyOf(threshold, value) : keyOf(threshold),
      unlessSent: ["near", "maybe"].includes(threshold) ? overKey : undefined,
      about: { budget: name, filter },
      lines: async () => [
        {
          text: sentences(text, !isTruncation && (await standoutSentence(ledger, ofToday, "Most of today's spend"))),
          link: (await siteUrlIn(ledger.settings)) + pathTo(isTruncation ? "/advice" : "/", { ...period, tz, filter }),
        },
      ],
    };
  }

  const action = sentences(AT_THE_LIMIT[budget.on_limit], reach?.unreachable_share !== 0 && reach?.text);
  if (each)
    return budget.values_at_limit.map(({ value, period, spent_usd }) => {
      const [threshold, limit, when] =
        period === "day" ? ["daily", daily_usd, `on ${today}`] : ["over", monthly_usd, `in ${month}`];
      const spent = `${dollars(spent_usd)} of ${dollars(limit)} spent ${when}.`;
      return notice(
        threshold,
        sentences(`${subject} is at its limit for ${filterName(`${each}=${value}`)}. ${spent}`, action),
        value,
      );
    });

  const spent = sentences(
    `${dollars(budget.spent_usd)} of ${dollars(monthly_usd)} spent in ${month}.`,
    ...budget.notes,
  );
  const alerts: Notice[] = [];
  // A limit that holds can end exactly on its amount.
  const hasReached = (amount: string | null, limit: string | null) =>
    reach !== null && limit !== null && amount === limit;
  if (budget.over_spend || hasReached(budget.spent_usd, monthly_usd))
    alerts.push(notice("over", sentences(`${subject} is over its limit: ${spent}`, action)));
  else if (budget.may_exceed) alerts.push(notice("maybe", `${subject} may be over its limit: ${spent}`));
  else if ((budget.spent_share ?? 0) >= WARNING_SHARE)
    alerts.push(notice("near", `${subject} has reached ${percent(WARNING_SHARE)} of its limit: ${spent}`));
  if (budget.over_daily || hasReached(budget.spent_today_usd, daily_usd)) {
    const ofDay = `${dollars(budget.spent_today_usd)} of ${dollars(daily_usd)} spent on ${today}.`;
    alerts.push(notice("daily", sentences(`${subject} is over its daily limit: ${ofDay}`, action)));
  }
  if (budget.over_truncation) {
    const rate = `${percent(budget.truncation_rate)} of advice was cut off in ${month}`;
    alerts.push(notice("truncation", `${subject}: ${rate}, above the ceiling of ${budget.max_truncation_percent}%.`));
  }
  return alerts;
}

export const budgetAlerts = async (ledger: Ledger, now: number) =>
  (await budgetStatuses(ledger, now)).flatMap((budget) => alertsOf(ledger, budget));
