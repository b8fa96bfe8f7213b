import { advisorCostOf, decompose, PARTS, type Part, type Side, sideOf } from "@/lib/analysis/compare/decompose";
import { movementOf } from "@/lib/analysis/compare/wording";
import { type Owner, Sums, workloadFinder } from "@/lib/analysis/replay";
import { ascending, getOrCreate, groupBy, ratio } from "@/lib/collections";
import { dollars } from "@/lib/format";
import type { Ledger } from "@/lib/query/ledger";
import type { Query } from "@/lib/query/query";
import { selectionOf } from "@/lib/query/selection";
import { average, type Money, usd, usdOrNull } from "@/lib/usage/pricing/money";
import { compareOptions, drivers, sidesOf } from "./drivers";
import { replay } from "./replay";
import { defineReport } from "./report";

/** What a part means when it adds to spend, and when it takes from it. */
const CAUSES: Record<Part, [string, string]> = {
  conversations: ["more conversations", "fewer conversations"],
  calls_per_conversation: ["more calls per conversation", "fewer calls per conversation"],
  prompt_size: ["larger prompts", "smaller prompts"],
  advice_length: ["longer advice", "shorter advice"],
  rate: ["a higher rate (model and caching)", "a lower rate (model and caching)"],
};

/** The conversations that offered or consulted the advisor, in all and by team. */
async function loadAdvised(ledger: Ledger, query: Query, workloadOf: ReturnType<typeof workloadFinder>) {
  const teams = new Map<Owner, { conversations: number; calls: Sums }>();
  const passes = new Sums();
  let conversations = 0;
  await replay(
    ledger,
    await selectionOf(ledger, query),
    (counted) => {
      const rows = [...counted.calls, ...counted.passes];
      if (rows.length > 0) conversations++;
      for (const [team, own] of groupBy(rows, (row) => workloadOf(row).owner)) {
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

function advisorFields({ side, cost }: Advised) {
  return {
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
      conversations_usd: usd(parts.conversations),
      calls_per_conversation_usd: usd(parts.calls_per_conversation),
      prompt_size_usd: usd(parts.prompt_size),
      advice_length_usd: usd(parts.advice_length),
      rate_usd: usd(parts.rate),
    }));
}

function verdictOn(before: Side, after: Side, change: Money, cause: string | null, ofFilters: boolean): string {
  if (before.calls + after.calls === 0) return "Neither side has a priced advisor call.";
  if (before.calls === 0)
    return `Advisor spend is ${dollars(usd(change))}, and the baseline has no priced advisor call to set it against.`;
  if (!cause) return "Advisor spend is the same on both sides.";
  return `Advisor spend ${movementOf(change, advisorCostOf(before), ofFilters)}, mostly from ${cause}.`;
}

/** The figure that each part follows. */
const LEVELS = {
  conversations: "conversations",
  calls_per_conversation: "calls_per_conversation",
  prompt_size: "prompt_per_call",
  advice_length: "output_per_call",
  rate: "per_million_tokens_usd",
} as const satisfies Record<Part, string>;

export const compare = defineReport({
  summary: "Two periods or two filters, with the change in spend split into drivers that add up.",
  options: compareOptions,
  tables: ["parts", "drivers", "factors", "teams", "series"],
  thread: () => "replay",
  async run(ledger, given) {
    const whole = await drivers.run(ledger, given);
    const sides = await sidesOf(ledger, given);
    const workloadOf = workloadFinder(ledger.book);
    const earlier = await loadAdvised(ledger, sides.baseline, workloadOf);
    const later = await loadAdvised(ledger, sides.current, workloadOf);
    const { parts, change, cause } = changeBetween(earlier.side, later.side);
    const baseline = { ...whole.baseline, ...advisorFields(earlier) };
    const current = { ...whole.current, ...advisorFields(later) };
    return {
      ...whole,
      baseline,
      current,
      advisor_verdict:
        whole.no_comparison ?? verdictOn(earlier.side, later.side, change, cause, whole.compares === "filters"),
      change_usd: usd(change),
      parts: PARTS.map((part) => ({
        part,
        change_usd: usd(parts[part]),
        baseline: baseline[LEVELS[part]],
        compared: current[LEVELS[part]],
      })),
      teams: teamChanges(earlier, later),
    };
  },
});
