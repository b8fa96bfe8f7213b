import { BUDGET_STATES, eventCounts, knownSpend } from "@/lib/admin/budgets/states";
import { budgetStatuses } from "@/lib/admin/budgets/status";
import { siteUrlIn } from "@/lib/admin/webhook/schedule";
import { anomalyText } from "@/lib/analysis/anomalies/names";
import { cardTitle } from "@/lib/analysis/plans";
import { addDays, dayAt } from "@/lib/calendar";
import { count, dimensionName, dollars, percent, periodName, withoutSign } from "@/lib/format";
import { asMarkdown, type Line, pathTo } from "@/lib/message";
import { forecastOf, monthAt } from "@/lib/query/forecast";
import type { Ledger } from "@/lib/query/ledger";
import { periodBefore, queryOptions, scopeOf } from "@/lib/query/query";
import { isCostUnknown, loadSpend, openGaps, totalOf } from "@/lib/query/spend";
import { parseUsd, shareOf, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { loadAnomalies, type Scope, sampleParam } from "./anomalies";
import { withCause } from "./cause";
import { explain } from "./drivers";
import { loadPlans } from "./plans";
import { defineReport } from "./report";

const WEEK_DAYS = 7;
const MOST_PLANS = 3;
/** Of anomalies and of budgets. Chat services cut long messages off. */
const MOST_LISTED = 5;

type Week = Scope & { from: string; to: string };

function headlineOf({ before, after, comparability, change, cause }: Awaited<ReturnType<typeof explain>>): string {
  if (after.entries.length === 0) return "Nothing was logged in these days.";
  if (isCostUnknown(after.total)) return "Nothing in these days has a known cost.";
  const spent = `Spend was ${dollars(after.total.cost_usd)}`;
  if (comparability.no_comparison) return `${spent}. ${comparability.no_comparison}`;
  const earlier = periodName(before.query.from, before.query.to);
  if (change === 0n) return `${spent}, as in ${earlier}.`;
  const share = shareOf(change, before.usage.cost);
  const size = `${dollars(withoutSign(usd(change)))}${share === null ? "" : ` (${percent(Math.abs(share))})`}`;
  return withCause(`${spent}, ${change > 0n ? "up" : "down"} ${size} on ${earlier}`, cause);
}

async function monthOf(ledger: Ledger, week: Week, now: number) {
  const spend = await loadSpend(ledger, { ...week, ...monthAt(now, week.tz) });
  const total = totalOf(spend);
  const spent = spend.entries.length === 0 || isCostUnknown(total) ? null : parseUsd(total.cost_usd);
  return {
    month_usd: usdOrNull(spent),
    forecast_usd: spent === null ? null : usdOrNull(forecastOf(spent, now, week.tz)),
  };
}

/** The forecast and the budgets are those of the month at `now`, whatever the week. */
export async function loadDigest(ledger: Ledger, week: Week, now: number) {
  const { from, to, tz, filter } = scopeOf(week);
  const site = await siteUrlIn(ledger.settings);
  const linkTo = (page: string, params = {}) => site + pathTo(page, { data: sampleParam(week), ...params });
  const scope = { from, to, tz, filter };
  const change = await explain(ledger, { baseline: periodBefore(week, week.from, week.to), current: week });
  const found = await loadAnomalies(ledger, week, now);
  const { plans, recommendations, verdict } = (await loadPlans(ledger, week)).answer;
  const plansLink = linkTo("/plans", scope);
  const about = [tz, ...filter, ...(sampleParam(week) ? ["synthetic sample data"] : [])];
  return {
    ...scope,
    title: `Advisor Ledger: ${periodName(from, to)} (${about.join(", ")})`,
    headline: headlineOf(change),
    caveats: change.comparability.caveats,
    total: change.after.total,
    change_usd: change.comparability.no_comparison ? null : usd(change.change),
    ...(await monthOf(ledger, week, now)),
    budgets: await budgetStatuses(ledger, now),
    anomalies_verdict: found.verdict,
    anomalies: found.anomalies.map((one) => ({ ...one, link: site + one.link })),
    plans_verdict: verdict,
    plans: plans.slice(0, MOST_PLANS).map(({ id, workload, monthly_saving_usd }) => ({
      workload,
      title: cardTitle(recommendations.filter((one) => one.plan === id)),
      monthly_saving_usd,
      link: `${plansLink}#plan-${id}`,
    })),
    links: { overview: linkTo("/", scope), compare: linkTo("/compare", scope), budgets: linkTo("/settings/budgets") },
  };
}

type Digest = Awaited<ReturnType<typeof loadDigest>>;

function budgetText(budget: Digest["budgets"][number]): string {
  const { name, state, monthly_usd, forecast_usd, truncation_rate, max_truncation_percent } = budget;
  const spent = knownSpend(budget);
  const forecast = spent && forecast_usd ? `, heading for ${dollars(forecast_usd)}` : "";
  return [
    `${name}: ${BUDGET_STATES[state].name.toLowerCase()}.`,
    monthly_usd &&
      spent &&
      `${dollars(spent)} of ${dollars(monthly_usd)} spent${budget.each ? ` by its costliest ${dimensionName(budget.each)}` : forecast}.`,
    ...eventCounts(budget.events).map((text) => `${text}.`),
    budget.over_truncation &&
      `${percent(truncation_rate)} of advice was cut off, above the ceiling of ${max_truncation_percent}%.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function monthText({ month_usd, forecast_usd }: Digest): string {
  if (month_usd === null) return "Nothing with a known cost has been logged this month.";
  const outlook = forecast_usd ? `heading for ${dollars(forecast_usd)}` : "too early for a forecast";
  return `${dollars(month_usd)} so far, ${outlook}.`;
}

function itemsOf(lines: Line[], restLink: string): Line[] {
  const rest = lines.length - MOST_LISTED;
  const shown =
    rest > 1 ? [...lines.slice(0, MOST_LISTED), { text: `And ${count(rest)} more.`, link: restLink }] : lines;
  return shown.map((line) => ({ ...line, style: "item" }));
}

export function digestLines(digest: Digest): Line[] {
  const { total, links } = digest;
  const urgency = Object.keys(BUDGET_STATES);
  const budgets = digest.budgets.toSorted((a, b) => urgency.indexOf(a.state) - urgency.indexOf(b.state));
  const advisor =
    total.advisor_calls === 0 && total.advisor_usd === "0" && openGaps(total).length === 0
      ? "The advisor was not consulted."
      : total.advisor_share === null
        ? "The advisor's share is unknown."
        : `The advisor took ${percent(total.advisor_share)} of it, ${dollars(total.advisor_usd)}.`;
  return [
    { text: digest.title, style: "title" },
    { text: digest.headline, link: links.compare },
    { text: advisor, link: links.overview },
    ...digest.caveats.map((text): Line => ({ text, style: "item" })),
    { text: "This month", style: "heading" },
    { text: monthText(digest), link: budgets.length > 0 ? links.budgets : undefined },
    ...itemsOf(
      budgets.map((budget) => ({ text: budgetText(budget) })),
      links.budgets,
    ),
    { text: "Anomalies", style: "heading" },
    { text: digest.anomalies_verdict },
    ...itemsOf(
      digest.anomalies.map((one) => ({ text: anomalyText(one), link: one.link })),
      `${links.overview}#anomalies`,
    ),
    { text: "What to change first", style: "heading" },
    { text: digest.plans_verdict },
    ...digest.plans.map(({ workload, title, monthly_saving_usd: saving, link }): Line => {
      const saves = Number(saving) > 0 ? ` The plan saves ${dollars(saving)} a month.` : "";
      return { text: `${title} (${workload}).${saves}`, link, style: "item" };
    }),
  ];
}

export const digest = defineReport({
  summary: "The weekly digest: spend and its cause, the forecast, anomalies and plans. By default, to yesterday.",
  options: queryOptions,
  thread: () => "scan",
  async run(ledger, query) {
    const now = Date.now();
    const to = query.to ?? (query.from ? addDays(query.from, WEEK_DAYS - 1) : addDays(dayAt(now, query.tz), -1));
    const found = await loadDigest(ledger, { ...query, from: query.from ?? addDays(to, 1 - WEEK_DAYS), to }, now);
    return { ...found, markdown: asMarkdown(digestLines(found)) };
  },
});
