import { dayAt, daysFromTo, isoTime, startOfDay } from "@/lib/calendar";
import { sumOf } from "@/lib/collections";
import { count, counted, dayName } from "@/lib/format";
import type { LimitOutcome } from "@/lib/headroom";
import { LIMIT_OUTCOMES } from "@/lib/headroom";
import { loadEntries } from "@/lib/query/entries";
import { forecastOf, monthAt } from "@/lib/query/forecast";
import { isUnseenDimension, LONGEST_SILENCE_DAYS } from "@/lib/query/gaps";
import type { Ledger } from "@/lib/query/ledger";
import type { Query } from "@/lib/query/query";
import { filters, narrowed } from "@/lib/query/query";
import { rankGroups, tallyGroups } from "@/lib/query/ranking";
import type { Budget } from "@/lib/query/settings-store";
import { isCostUnknown, loadSpend, loadTotal, openGaps, totalOf } from "@/lib/query/spend";
import type { Money } from "@/lib/usage/pricing/money";
import { parseUsd, shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import { reachOf } from "./reach";
import { BUDGET_STATES, type BudgetState, WARNING_SHARE } from "./states";

/** The last day of the month with logs that could be a budget's, where that is too long ago. */
async function silentSince(ledger: Ledger, month: Query & { from: string }, today: string) {
  const filter = month.filter.filter(({ name }) => !isUnseenDimension(name));
  const days = (await loadEntries(ledger, { ...month, to: today, filter }, { grain: "day" })).map(
    ({ day }) => day as string,
  );
  const last = days.sort().at(-1);
  return last && daysFromTo(last, today) - 1 > LONGEST_SILENCE_DAYS ? last : undefined;
}

const MOST_VALUES = 20;

/** The costliest values of a label, with all of those that have reached a limit. */
async function valuesOf(
  ledger: Ledger,
  each: string,
  query: Query,
  limit: Money | null,
  most = MOST_VALUES,
): Promise<{ value: string; spent: Money }[]> {
  const { groups } = await rankGroups(ledger, query, [each], { limit: most + 1 });
  const named = groups.filter(([value]) => value !== null).slice(0, most);
  const tallies = await tallyGroups(ledger, query, [each], named);
  const values = named.map(([value], index) => ({ value: value as string, spent: tallies[index]?.sum.cost ?? 0n }));
  const mayBeMore = limit !== null && values.length === most && values.every(({ spent }) => spent >= limit);
  return mayBeMore ? valuesOf(ledger, each, query, limit, most * 10) : values;
}

/** For a budget on each value of a label: the costliest values of a period, and the filter that keeps to the first. */
async function costliestIn(ledger: Ledger, each: string | null, query: Query, limit: Money | null) {
  if (!each) return { values: [], query };
  const values = await valuesOf(ledger, each, query, limit);
  // No value is a lone space, so with none in use the budget matches nothing.
  return { values, query: narrowed(query, [{ name: each, value: values[0]?.value ?? " " }]) };
}

/** A daily limit's day so far. */
async function todayOf(ledger: Ledger, { daily_usd, each, tz, filter }: Budget, now: number) {
  if (daily_usd === null) return undefined;
  const [day, limit] = [dayAt(now, tz), parseUsd(daily_usd)];
  const { values, query } = await costliestIn(
    ledger,
    each,
    { from: day, to: day, tz, filter: filters.parse(filter) },
    limit,
  );
  const total = await loadTotal(ledger, query);
  const spent = parseUsd(total.cost_usd);
  const mayHideSpend = total.cost_high_usd === null || parseUsd(total.cost_high_usd) > limit;
  return { values, spent, limit, mayHideSpend };
}

/** What senders did at a budget's limits since a moment. Null is for their own limits on conversations. */
export async function limitEventsOf({ settings }: Ledger, budget: string | null, since: number) {
  const [counts, latest] = [
    await settings.countLimitEvents(budget, since),
    await settings.listLimitEvents(budget, since, MOST_VALUES),
  ];
  const requestsOf = (outcome: LimitOutcome) => counts.find((one) => one.outcome === outcome)?.requests ?? 0;
  return {
    requests: Object.fromEntries(LIMIT_OUTCOMES.map((outcome) => [outcome, requestsOf(outcome)])) as Record<
      LimitOutcome,
      number
    >,
    latest: latest.map(({ outcome, conversation, value, requests, last_at }) => ({
      ...{ outcome, conversation, value, requests },
      last_at: isoTime(last_at) as string,
    })),
  };
}

/** A budget on each value of a label has the figures and the state of its costliest value. */
async function statusOf(ledger: Ledger, budget: Budget, now: number) {
  const { tz, monthly_usd, each, max_truncation_percent: ceiling } = budget;
  const { from, to } = monthAt(now, tz);
  const whole = filters.parse(budget.filter);
  const limit = monthly_usd === null ? null : parseUsd(monthly_usd);
  const { values, query } = await costliestIn(ledger, each, { from, to, tz, filter: whole }, limit);
  const [month, today] = [await loadSpend(ledger, query), await todayOf(ledger, budget, now)];
  const total = totalOf(month);
  const spent = parseUsd(total.cost_usd);
  // A conversation ends, so its pace says nothing of the month.
  const forecast = each === "conversation" ? spent : forecastOf(spent, now, tz);
  const spentShare = limit === null ? null : shareOf(spent, limit);
  const judged = total.advisor_calls - total.failed_calls - total.unanswered_calls - total.unknown_calls;
  const over_spend = limit !== null && spent > limit;
  const over_truncation = ceiling !== null && total.truncated_calls * 100 > ceiling * judged;
  const may_exceed = limit !== null && !over_spend && spent + sumMoney(month.gaps, (gap) => gap.stored ?? null) > limit;
  const forecast_over = limit !== null && forecast !== null && forecast > limit;
  const isEmpty = month.entries.length === 0 && openGaps(total).length === 0;
  const lastLogged = await silentSince(ledger, { from, tz, filter: whole }, dayAt(now, tz));

  // A budget is on track only if it still would be with every gap at its worst.
  const high = total.cost_high_usd === null ? null : parseUsd(total.cost_high_usd);
  const mayHideSpend =
    limit !== null && (high === null || isCostUnknown(total) || (forecastOf(high, now, tz) ?? high) > limit);
  const unseenCalls = total.unknown_calls + sumOf(month.gaps, (gap) => gap.calls);
  const mayHideTruncation =
    ceiling !== null &&
    (judged === 0 ||
      unseenCalls === Infinity ||
      (total.truncated_calls + unseenCalls) * 100 > ceiling * (judged + unseenCalls));
  const over_daily = today !== undefined && today.spent > today.limit;
  const cannotTell = mayHideSpend || today?.mayHideSpend || mayHideTruncation || lastLogged !== undefined;

  const holds: Record<BudgetState, boolean> = {
    over_budget: over_spend,
    over_today: over_daily,
    over_ceiling: over_truncation,
    may_be_over: may_exceed,
    used_up: spent === limit || (today !== undefined && today.spent === today.limit),
    heading_over: forecast_over,
    nearly_spent: (spentShare ?? 0) >= WARNING_SHARE && (forecast === null || cannotTell),
    matches_nothing: isEmpty && whole.length > 0 && (await loadEntries(ledger, { tz, filter: whole })).length === 0,
    no_spend: isEmpty,
    cannot_tell: cannotTell,
    too_early: limit !== null && forecast === null,
    on_track: true,
  };
  const notes = [
    holds.matches_nothing && "No logged response has ever matched its filter.",
    lastLogged !== undefined &&
      `Its logs end on ${dayName(lastLogged)}, so the days since may hold spend that it cannot see.`,
    ceiling !== null &&
      judged === 0 &&
      !isEmpty &&
      "It covers no advisor call with a known ending, so it has no truncation rate.",
    mayHideTruncation &&
      judged > 0 &&
      total.unknown_calls > 0 &&
      `The logs do not show how ${count(total.unknown_calls)} of its ${counted(judged + total.unknown_calls, "advisor call")} ended.`,
    ...total.gaps.map(({ what, why }) => `${what}: ${why}`),
  ];
  return {
    ...budget,
    state: (Object.keys(BUDGET_STATES) as BudgetState[]).find((state) => holds[state]) as BudgetState,
    month: from.slice(0, 7),
    from,
    to,
    spent_usd: total.cost_usd,
    spent_share: spentShare,
    forecast_usd: forecast === null ? null : usd(forecast),
    forecast_over,
    truncation_rate: total.truncation_rate,
    truncated_calls: total.truncated_calls,
    unpriced_responses: total.unpriced_responses,
    unmetered_calls: total.unmetered_calls,
    unfinished_responses: total.unfinished_responses,
    undated_usd: usd(month.gaps.find(({ kind }) => kind === "undated")?.cost ?? 0n),
    is_spend_unknown: isCostUnknown(total),
    gaps: total.gaps,
    notes: notes.filter((note) => note !== false),
    may_exceed,
    over_spend,
    over_truncation,
    exceeded: over_spend || over_daily || over_truncation,
    over_daily,
    today: dayAt(now, tz),
    spent_today_usd: today ? usd(today.spent) : null,
    /** For a budget on each value: the costliest of the month and of today, and those that have reached a limit. */
    costliest: values[0]?.value ?? null,
    costliest_today: today?.values[0]?.value ?? null,
    values_at_limit: [
      ...values
        .filter((one) => limit !== null && one.spent >= limit)
        .map((one) => ({ ...one, period: "month" as const })),
      ...(today?.values ?? [])
        .filter((one) => today && one.spent >= today.limit)
        .map((one) => ({ ...one, period: "day" as const })),
    ].map(({ value, period, spent: own }) => ({ value, period, spent_usd: usd(own) })),
    reach: await reachOf(ledger, budget, now),
    /** What senders did at its limits this month. */
    events: await limitEventsOf(ledger, budget.name, startOfDay(from, tz)),
  };
}

export type BudgetStatus = Awaited<ReturnType<typeof statusOf>>;

/** Each budget in its own zone's current month. */
export async function budgetStatuses(ledger: Ledger, now = Date.now()): Promise<BudgetStatus[]> {
  return Promise.all((await ledger.settings.listBudgets()).map((budget) => statusOf(ledger, budget, now)));
}
