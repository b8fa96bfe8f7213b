import * as z from "zod";
import { plan, settingOf, WINDOW_DAYS } from "@/lib/analysis/plans";
import type { Counted, Group, Row, Scenario } from "@/lib/analysis/replay";
import { askedBy, prepareConversation, Traffic, workloadKey, workloadName } from "@/lib/analysis/replay";
import { addDays, DAY_MS, dayAt, dayFinder } from "@/lib/calendar";
import { memoized, sumOf } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { KeptAnswers } from "@/lib/kept-answers";
import { datedDays, type Ledger } from "@/lib/query/ledger";
import { type Query, queryOptions, scopeOf } from "@/lib/query/query";
import type { Selection } from "@/lib/query/selection";
import { selectionOf, selects, teamOf, UNDATED } from "@/lib/query/selection";
import { dimensionOf } from "@/lib/usage/dimensions";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { hasAdvisorOptions } from "@/lib/usage/row";

/** Chains, turns and budgets are built on whole conversations; the selection then chooses which rows are counted. */
export async function replay(
  ledger: Ledger,
  selection: Selection,
  visit: (counted: Counted) => void,
  only?: "advised",
) {
  const counts = (row: Row) => selects(selection, row);
  for await (const stored of ledger.usage.scan(selection, only)) {
    const conversation = prepareConversation(stored, ledger.book, (row) => teamOf(selection, row));
    visit({ conversation, calls: conversation.calls.filter(counts), passes: conversation.passes.filter(counts) });
  }
}

const keptFor = memoized((_: Ledger["usage"]) => new KeptAnswers<Traffic>(4));

/** The sums that plans and simulators answer from. The latest few are kept, so that a control needs no new scan. */
async function loadTraffic(ledger: Ledger, query: Query, withUndated: boolean, scenario: Scenario): Promise<Traffic> {
  const { usage, book } = ledger;
  const [asked, writeTools] = [askedBy(scenario), await ledger.settings.readWriteTools()];
  const question = JSON.stringify([scopeOf(query), withUndated, asked, writeTools, book.ownPrices, book.discounts]);
  return keptFor(usage).exact(question, await usage.revision(), async () => {
    const traffic = new Traffic(book, dayFinder(query.tz), asked, writeTools);
    // A response that made no call may not name its conversation's advisor, so that filter goes by the workload.
    const advisors = query.filter.filter(({ name }) => name === "advisor_model");
    const wanted = advisors.flatMap(({ value }) => [value, value && `claude-${value}`].map((id) => book.canonical(id)));
    const isWanted = (row: Row) => wanted.includes(traffic.idOf(row).advisor);
    const selection = await selectionOf(ledger, {
      ...query,
      filter: query.filter.filter((one) => !advisors.includes(one)),
    });
    if (withUndated && !selection.isAllTime) selection.ranges = [UNDATED, ...selection.ranges];
    await replay(ledger, selection, ({ conversation, calls, passes }) =>
      traffic.add(
        wanted.length > 0
          ? { conversation, calls: calls.filter(isWanted), passes: passes.filter(isWanted) }
          : { conversation, calls, passes },
      ),
    );
    return traffic;
  });
}

/** The chosen period, or else the 7 days that end on the last day of logs, with whatever is undated. No filter moves that day. */
export async function loadWindow(ledger: Ledger, asked: Query, scenario: Scenario = {}) {
  const [{ tz }, now] = [asked, Date.now()];
  const hasTimeFilter = asked.filter.some(({ name }) => dimensionOf(name).on === "time");
  const isDefault = !asked.from && !asked.to && !hasTimeFilter;
  const lastDay = (await datedDays(ledger, tz))?.to;
  const to = asked.to ?? (hasTimeFilter ? undefined : [lastDay, asked.from].filter(Boolean).sort().at(-1));
  const from = asked.from ?? (to && !hasTimeFilter ? addDays(to, 1 - WINDOW_DAYS) : undefined);
  // Where nothing is dated up to today, the window has no days.
  const query = {
    tz,
    from,
    to,
    filter: isDefault && !to ? [...asked.filter, { name: "day", value: null }] : asked.filter,
  };
  const { ranges } = await selectionOf(ledger, query);
  const days = sumOf(ranges, ([start, end]) =>
    start === UNDATED[0] ? 0 : end <= now ? Math.round((end - start) / DAY_MS) : Math.max(0, now - start) / DAY_MS,
  );
  return {
    query,
    traffic: await loadTraffic(ledger, query, isDefault && Boolean(to), scenario),
    window: { days, today: dayAt(now, tz) },
    fields: { ...scopeOf(asked), window: { from: from ?? null, to: to ?? null, days } },
  };
}

export const replayOptions = queryOptions.safeExtend({
  recommendation: z
    .string()
    .optional()
    .describe("A step's id, to replay its workload and window with the free wins that come before it."),
});

/** What a simulator's command starts from: all that is selected as it was logged, or else where a plan's step does. */
export async function loadStart(
  ledger: Ledger,
  { recommendation: id, ...query }: z.output<typeof replayOptions>,
  scenario: Scenario = {},
) {
  if (!id) {
    const traffic = await loadTraffic(ledger, query, false, scenario);
    const { workloads, groups } = traffic;
    return {
      traffic,
      workloads,
      groups,
      base: {} as Scenario,
      query,
      fields: { ...scopeOf(query), recommendation: null },
    };
  }
  const { traffic, window, query: within } = await loadWindow(ledger, query, scenario);
  const workloads = traffic.workloads.filter((one) => id.startsWith(workloadKey(one.id)));
  const step = plan(workloads, { window }).find((one) => one.id === id);
  if (!step) throw new LedgerError("refused", "No plan for this period and filter has that recommendation any more.");
  const { title, workload, base, monthly } = step;
  const recommendation = {
    id,
    title,
    workload: workloadName(workload.id),
    days: monthly ? window.days : null,
    after_free_wins: Object.keys(base).length > 0,
  };
  // Claude Code's main threads and subagents have a step each.
  const [name] = settingOf(step) ?? [];
  const groups = name?.endsWith("_cache") ? workload.groups.filter(({ ran }) => name in ran) : workload.groups;
  return {
    traffic,
    workloads: [{ ...workload, groups }],
    groups,
    base,
    query: within,
    fields: { ...scopeOf(query), recommendation },
  };
}

/** The traffic of Claude Code and Managed Agents, which have no cap, advisor caching or `max_uses` to set. */
export const withoutSettings = (groups: Group[]) => groups.filter(({ workload }) => !hasAdvisorOptions(workload.owner));

/** The pages leave out "claude-", and people type what they see. */
export function pricedModel(book: PriceBook, name: string): string {
  const priced = [name, `claude-${name}`].find((id) => book.priceOf(id, null));
  if (!priced) throw new LedgerError("refused", `${name} has no price. Add one under Settings.`);
  return book.canonical(priced) as string;
}
