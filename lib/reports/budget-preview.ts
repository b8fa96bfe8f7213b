import { conditionsOf, isOfIteration } from "@/lib/admin/budgets/limits";
import { budgetFrom, budgetOptions } from "@/lib/admin/budgets/options";
import { reachOf } from "@/lib/admin/budgets/reach";
import type { Row } from "@/lib/analysis/replay";
import { addDays, dayAt, dayFinder, firstDayOf, isoTime } from "@/lib/calendar";
import { ascending, getOrCreate, groupBy } from "@/lib/collections";
import { counted, dollars, sentences } from "@/lib/format";
import { couldCount, countsIteration } from "@/lib/headroom";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { dataOptions, filters, narrowed, type Query } from "@/lib/query/query";
import { selectionOf } from "@/lib/query/selection";
import type { Budget } from "@/lib/query/settings-store";
import { gapList, loadTotal, openGaps } from "@/lib/query/spend";
import { valueIn } from "@/lib/usage/dimensions";
import { type Money, parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import { replay } from "./replay";
import { defineReport } from "./report";

const DAYS = 28;
const MOST_LISTED = 10;
/** A conversation that was given no id is named after a message or a tool call, and no sender takes its advisor. */
const API_ID = /^(?:msg|toolu|srvtoolu)_/;

interface Request {
  time: number;
  conversation: string;
  value: string | null;
  isFirst: boolean;
  /** Whether the budget would judge it at all, and whether it has the advisor to lose. */
  applies: boolean;
  canLoseAdvisor: boolean;
  /** Its cost without the advisor and the advisor's own, in all and as far as the budget counts them. */
  cost: [rest: Money, advisor: Money];
  counted: [rest: Money, advisor: Money];
}

const limitsByPeriod = ({ daily_usd, monthly_usd }: Budget) =>
  [
    { limit: daily_usd, periodOf: (day: string) => day },
    { limit: monthly_usd, periodOf: (day: string) => day.slice(0, 7) },
  ].flatMap(({ limit, periodOf }) => (limit === null ? [] : { limit: parseUsd(limit), periodOf }));

/** The values whose day or month ever reached a limit. The others' requests need not be read. */
async function valuesAtLimit(ledger: Ledger, budget: Budget, query: Query) {
  const { each } = budget;
  const entries = await loadEntries(ledger, query, { by: each ? [each] : [], grain: "day" });
  const reaches = (own: typeof entries) =>
    limitsByPeriod(budget).some(({ limit, periodOf }) =>
      [...groupBy(own, ({ day }) => periodOf(day ?? "")).values()].some(
        (some) => sumMoney(some, ({ cost }) => cost) >= limit,
      ),
    );
  return [...groupBy(entries, ({ by }) => (each ? (by[each] ?? null) : null))].flatMap(([value, own]) =>
    (value || !each) && reaches(own) ? [value] : [],
  );
}

async function requestsIn(ledger: Ledger, budget: Budget, query: Query): Promise<Request[]> {
  const [{ each }, { book }, conditions] = [budget, ledger, conditionsOf(budget, ledger)];
  const selection = await selectionOf(ledger, { ...query, filter: query.filter.filter((one) => !isOfIteration(one)) });
  const requests: Request[] = [];
  await replay(ledger, selection, ({ conversation, passes, calls }) => {
    for (const [record, rows] of groupBy<Row, Row["record"]>([...passes, ...calls], (row) => row.record)) {
      const [first] = rows;
      const { labels } = first;
      const isFirst = record === conversation.passes[0]?.record;
      // A log without its requests names the advisor only where it was called.
      const advisor = labels.advisor ?? (isFirst ? conversation.calls[0]?.labels.advisor : undefined);
      const costOf = (some: Row[]): Request["cost"] =>
        [false, true].map((isAdvisor) =>
          sumMoney(some, (row) => ((row.rateClass.role === "advisor") === isAdvisor ? row.cost : null)),
        ) as Request["cost"];
      const value =
        each === "team"
          ? conversation.teamOf(first)
          : each === "conversation"
            ? conversation.name
            : each && valueIn(first, each);
      requests.push({
        time: first.time ?? 0,
        conversation: conversation.name,
        value: each?.endsWith("model") ? book.canonical(value) : value,
        isFirst,
        applies: couldCount(conditions, book.canonical(labels.executor), book.canonical(advisor)),
        canLoseAdvisor: conversation.known && !API_ID.test(conversation.name) && conversation.calls.length > 0,
        cost: costOf(rows),
        counted: costOf(rows.filter(({ rateClass }) => countsIteration(conditions, rateClass.role, rateClass.model))),
      });
    }
  });
  return requests.sort((a, b) => a.time - b.time || ascending(a.conversation, b.conversation));
}

/** Runs the requests in order against a budget that was switched on at `from`. What it takes away spends nothing. */
function affectedBy(budget: Budget, requests: Request[], from: string) {
  const [limits, dayOf] = [limitsByPeriod(budget), dayFinder(budget.tz)];
  const spent = new Map<string, Money>();
  const affected = new Map<
    string,
    { conversation: string; value: string | null; time: number; requests: number; saving: Money }
  >();
  for (const { time, conversation, value, isFirst, applies, canLoseAdvisor, cost, counted: own } of requests) {
    const day = dayOf(time);
    const keys = limits.map(({ periodOf }) => `${periodOf(day)} ${value}`);
    const isUsedUp =
      day >= from && limits.some(({ limit }, index) => (spent.get(keys[index] as string) ?? 0n) >= limit);
    const isStopped = budget.on_limit !== "no-advisor" && isUsedUp && applies;
    const isWithdrawn =
      budget.on_limit === "no-advisor" &&
      (affected.has(conversation) || (isUsedUp && applies && isFirst && canLoseAdvisor));
    if (isStopped || isWithdrawn) {
      const one = getOrCreate(affected, conversation, () => ({ conversation, value, time, requests: 0, saving: 0n }));
      one.requests++;
      one.saving += isStopped ? cost[0] + cost[1] : cost[1];
    }
    if (!isStopped)
      for (const key of keys) spent.set(key, (spent.get(key) ?? 0n) + own[0] + (isWithdrawn ? 0n : own[1]));
  }
  return [...affected.values()].sort((a, b) => ascending(b.saving, a.saving));
}

export const budgetPreview = defineReport({
  summary: `What a budget's action would have done in the last ${DAYS} days. It takes the options of a budget, and saves nothing.`,
  options: dataOptions.extend(budgetOptions.shape),
  tables: ["conversations"],
  thread: () => "scan",
  async run(ledger, { data: _, ...given }) {
    const asked = budgetFrom(
      given,
      (await ledger.settings.listBudgets()).find(({ name }) => name === given.name),
    );
    const budget: Budget = asked.on_limit === "warn" ? { ...asked, on_limit: "stop" } : asked;
    const { tz, each, monthly_usd, on_limit } = budget;
    const to = dayAt(Date.now(), tz);
    const from = addDays(to, 1 - DAYS);
    const window = { from, to, tz, filter: filters.parse(budget.filter) };
    // The month in which the window opens had spent something already.
    const read = { ...window, from: monthly_usd === null ? from : firstDayOf(from, "month") };
    const values = await valuesAtLimit(ledger, budget, read);
    const own = each
      ? narrowed(
          read,
          values.map((value) => ({ name: each, value })),
        )
      : read;
    const affected = affectedBy(budget, values.length > 0 ? await requestsIn(ledger, budget, own) : [], from);
    const [saving, total] = [sumMoney(affected, (one) => one.saving), await loadTotal(ledger, window)];
    const deed = on_limit === "stop" ? "stopped" : "taken the advisor from";
    const gaps = gapList(openGaps(total));
    const verdict =
      affected.length > 0
        ? `In the last ${DAYS} days it would have ${deed} ${counted(affected.length, "conversation")}, and saved ${dollars(usd(saving))}. That assumes that none of that work was done again.`
        : total.responses === 0
          ? `Nothing that it covers was logged in the last ${DAYS} days, so there is nothing to replay.`
          : `In the last ${DAYS} days it would have ${deed} no conversation.`;
    return {
      verdict: sentences(verdict, gaps !== "" && `It leaves out ${gaps}.`),
      ...{ from, to, tz, on_limit },
      logged_usd: total.cost_usd,
      saving_usd: usd(saving),
      affected_conversations: affected.length,
      /** The replay takes all traffic to come through senders that enforce. This says how much does not. */
      reach: await reachOf(ledger, budget, Date.now()),
      conversations: affected.slice(0, MOST_LISTED).map(({ time, saving: saved, ...one }) => ({
        ...one,
        from_time: isoTime(time),
        saving_usd: usd(saved),
      })),
    };
  },
});
