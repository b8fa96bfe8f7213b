import { advisorCostOf, decompose, PARTS, type Part, type Side, sideOf } from "@/lib/analysis/compare/decompose";
import { Sums } from "@/lib/analysis/simulate/sums";
import { type Team, workloadFinder } from "@/lib/analysis/simulate/workload";
import { addDays, dayAt, daysFromTo } from "@/lib/calendar";
import { ascending, getOrCreate, groupBy, ratio } from "@/lib/collections";
import { dollars, percent, withoutSign } from "@/lib/format";
import { day } from "@/lib/options";
import { datedDays, type Ledger } from "@/lib/query/ledger";
import { filters, periodBefore, type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { loadSeries } from "@/lib/query/series";
import { loadSpend } from "@/lib/query/spend";
import { standingOf } from "@/lib/query/standing";
import { splitFields, totalOf } from "@/lib/query/tally";
import { average, type Money, shareOf, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { replay } from "./replay";
import { defineReport } from "./report";

const DEFAULT_DAYS = 30;

/** What a part means when it adds to spend, and when it takes from it. */
const CAUSES: Record<Part, [string, string]> = {
  conversations: ["more conversations", "fewer conversations"],
  calls_per_conversation: ["more calls per conversation", "fewer calls per conversation"],
  prompt_size: ["larger prompts", "smaller prompts"],
  advice_length: ["longer advice", "shorter advice"],
  rate: ["a higher rate (model and caching)", "a lower rate (model and caching)"],
};

const options = queryOptions
  .safeExtend({
    vs_from: day.optional().describe("The baseline's first day. By default the baseline is the period just before."),
    vs_to: day.optional().describe("The baseline's last day."),
    vs_filter: filters
      .optional()
      .describe("The baseline's filters, in place of the others. The period then stays the same."),
  })
  .refine(({ vs_from, vs_to }) => !vs_from || !vs_to || vs_from <= vs_to, {
    path: ["vs_to"],
    error: "It is before the baseline's first day.",
  });

/** Without a period, the latest days of the data stand against as many before them. */
async function sidesOf(
  ledger: Ledger,
  { vs_from, vs_to, vs_filter, ...query }: ReturnType<typeof options.parse>,
): Promise<[Query, Query]> {
  const filter = vs_filter ?? query.filter;
  if (vs_from || vs_to) return [{ ...query, filter, from: vs_from, to: vs_to }, query];
  if (vs_filter) return [{ ...query, filter }, query];
  const dated = await datedDays(ledger, query.tz);
  const last = query.to ?? dated?.to ?? dayAt(Date.now(), query.tz);
  const days = Math.max(1, Math.min(DEFAULT_DAYS, Math.floor(daysFromTo(dated?.from ?? last, last) / 2)));
  const from = query.from ?? addDays(last, 1 - days);
  const to = last < from ? from : last;
  return [periodBefore(query, from, to), { ...query, from, to }];
}

/** The conversations that offered or consulted the advisor, in all and by team. */
async function loadAdvised(ledger: Ledger, query: Query, workloadOf: ReturnType<typeof workloadFinder>) {
  const teams = new Map<Team, { conversations: number; calls: Sums }>();
  const passes = new Sums();
  let conversations = 0;
  await replay(
    ledger,
    query,
    (counted) => {
      const rows = [...counted.calls, ...counted.passes];
      if (rows.length > 0) conversations++;
      for (const [team, own] of groupBy(rows, (row) => workloadOf(row).team)) {
        const sums = getOrCreate(teams, team, () => ({ conversations: 0, calls: new Sums() }));
        sums.conversations++;
        for (const row of own) (row.kind.outcome ? sums.calls : passes).add(row);
      }
    },
    "advised",
  );
  const calls = Sums.of([...teams.values()].map((team) => team.calls));
  return { teams, side: sideOf(conversations, calls), cost: calls.cost() + passes.cost() };
}

type Advised = Awaited<ReturnType<typeof loadAdvised>>;

function changeBetween(before: Side, after: Side) {
  const parts = decompose(before, after);
  const change = advisorCostOf(after) - advisorCostOf(before);
  const towardChange = (part: Part) => (change < 0n ? -parts[part] : parts[part]);
  const main = PARTS.reduce((largest, part) => (towardChange(part) > towardChange(largest) ? part : largest));
  return { parts, change, cause: change === 0n ? null : CAUSES[main][change > 0n ? 0 : 1] };
}

async function describeSide(ledger: Ledger, query: Query, { side, cost }: Advised) {
  const total = totalOf(await loadSpend(ledger, query));
  return {
    ...scopeOf(query),
    ...total,
    conversations: side.conversations,
    priced_calls: side.calls,
    per_conversation_usd: usdOrNull(average(cost, side.conversations)),
    per_call_usd: usdOrNull(average(advisorCostOf(side), side.calls)),
    calls_per_conversation: ratio(side.calls, side.conversations),
    prompt_per_call: ratio(side.promptTokens, side.calls),
    output_per_call: ratio(side.outputTokens, side.calls),
    per_million_tokens_usd: usdOrNull(average(advisorCostOf(side) * 1_000_000n, side.promptTokens + side.outputTokens)),
  };
}

function teamChanges(earlier: Advised, later: Advised) {
  const consulting = [...earlier.teams, ...later.teams].filter(([, { calls }]) => calls.rows > 0);
  return [...new Set(consulting.map(([team]) => team))]
    .map((team) => {
      const [from, to] = [earlier, later].map(({ teams }) =>
        sideOf(teams.get(team)?.conversations ?? 0, teams.get(team)?.calls ?? new Sums()),
      ) as [Side, Side];
      return { team, from, to, ...changeBetween(from, to) };
    })
    .sort((a, b) => ascending(b.change, a.change))
    .map(({ team, from, to, change, cause, parts }) => ({
      team: team.name,
      filter: team.filter,
      baseline_usd: usd(advisorCostOf(from)),
      current_usd: usd(advisorCostOf(to)),
      change_usd: usd(change),
      main_cause: cause,
      ...(Object.fromEntries(PARTS.map((part) => [`${part}_usd`, usd(parts[part])])) as Record<`${Part}_usd`, string>),
    }));
}

function verdictOn(before: Side, after: Side, change: Money, cause: string | null, ofFilters: boolean): string {
  if (before.calls + after.calls === 0) return "Neither side has a priced advisor call.";
  if (before.calls === 0)
    return `Advisor spend is ${dollars(usd(change))}, and the baseline has no priced advisor call to set it against.`;
  if (!cause) return "Advisor spend is the same on both sides.";
  const size = `${dollars(withoutSign(usd(change)))} (${percent(Math.abs(shareOf(change, advisorCostOf(before)) ?? 0))})`;
  const movement = ofFilters
    ? `is ${size} ${change > 0n ? "above" : "below"} the baseline`
    : `${change > 0n ? "rose" : "fell"} by ${size}`;
  return `Advisor spend ${movement}, mostly from ${cause}.`;
}

export const compare = defineReport({
  summary: "Two periods or two filters, with the change in advisor spend split into parts that add up.",
  options,
  tables: ["parts", "teams", "series"],
  thread: () => "replay",
  async run(ledger, given) {
    const [baseline, current] = await sidesOf(ledger, given);
    const workloadOf = workloadFinder(ledger.book);
    const earlier = await loadAdvised(ledger, baseline, workloadOf);
    const later = await loadAdvised(ledger, current, workloadOf);
    const [before, after] = [earlier.side, later.side];
    const { parts, change, cause } = changeBetween(before, after);
    const ofFilters = given.vs_filter !== undefined;
    const [from, to] = (["from", "to"] as const).map((edge) =>
      baseline[edge] && current[edge] ? [baseline[edge], current[edge]].sort()[edge === "from" ? 0 : 1] : undefined,
    );
    const series = await loadSeries(ledger, { ...current, from, to });
    const baselineSeries = ofFilters ? await loadSeries(ledger, { ...baseline, from, to }) : undefined;
    const steps = series.steps.length ? series.steps : (baselineSeries?.steps ?? []);
    const advisorSpend = (sum: Parameters<typeof splitFields>[0] | undefined) =>
      sum ? splitFields(sum).advisor_usd : "0";
    const sides = {
      baseline: await describeSide(ledger, baseline, earlier),
      current: await describeSide(ledger, current, later),
    };
    const standing = await standingOf(
      ledger,
      { query: baseline, total: sides.baseline },
      { query: current, total: sides.current },
    );
    return {
      tz: given.tz,
      ...standing,
      verdict: standing.no_comparison ?? verdictOn(before, after, change, cause, ofFilters),
      compares: ofFilters ? ("filters" as const) : ("periods" as const),
      ...sides,
      change_usd: usd(change),
      parts: PARTS.map((part) => ({ part, change_usd: usd(parts[part]) })),
      teams: teamChanges(earlier, later),
      grain: series.grain,
      series: steps.map((step, index) => ({
        day: step.day,
        advisor_usd: advisorSpend(series.steps[index]?.sum),
        baseline_advisor_usd: baselineSeries ? advisorSpend(baselineSeries.steps[index]?.sum) : null,
      })),
    };
  },
});
