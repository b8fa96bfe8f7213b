import { allCalls, pricedCalls } from "@/lib/analysis/simulate/call-group";
import { Histogram } from "@/lib/analysis/simulate/histogram";
import { LARGEST_LIMIT, LIMITS_TRIED } from "@/lib/analysis/simulate/limit-sums";
import { BUDGET_STEPS } from "@/lib/analysis/simulate/notes";
import { PUBLISHED } from "@/lib/analysis/simulate/published";
import { droppedBy } from "@/lib/analysis/simulate/uses";
import { sumOf } from "@/lib/collections";
import { count, counted, percent } from "@/lib/format";
import { average } from "@/lib/usage/pricing/money";
import { changedTool, isWorthwhile, MIN_CALLS, type Rule } from "../rule";
import type { Workload } from "../workloads";

const MIN_CONVERSATIONS = 5;
const BUSIEST_SHARE = 0.2;
const MIN_REFUSED = 3;
const REFUSED_SHARE = 0.05;

const ON_LIMITS: Omit<Rule, "check"> = { type: "trade_off", sources: ["api"], needs: "calls" };

/** The parts of a finding that say how max_uses changes. */
const maxUsesTo = (workload: Workload, to: number) => ({
  setting: { name: "max_uses", from: workload.tool.max_uses ?? null, to } as const,
  change: changedTool(workload, { max_uses: to }),
});

const budgetOf = (limit: number) => ({
  setting: { name: "calls_per_conversation", from: null, to: limit } as const,
  change: {
    where: "Your request loop, since the API has no limit for a conversation",
    text: `Count the advisor calls in each conversation, and stop offering the advisor after ${limit}. ${BUDGET_STEPS}`,
  },
});

export const limitCalls: Rule = {
  ...ON_LIMITS,
  check(workload) {
    const basis = workload.calls;
    const groups = basis.calls;
    const calls = pricedCalls(groups);
    const sizes = Histogram.of(groups.map((group) => group.callsPerConversation));
    const conversations = sizes.count();
    if (conversations < MIN_CONVERSATIONS || calls.rows < MIN_CALLS) return undefined;
    const busiest = Math.ceil(BUSIEST_SHARE * conversations);
    const usualMost = sizes.nth(conversations - busiest) as number;
    const busiestCalls =
      busiest * usualMost + sumOf(sizes.counts, ([size, times]) => Math.max(0, size - usualMost) * times);
    if (2 * busiestCalls <= calls.rows) return undefined;

    const limit = Math.min(LARGEST_LIMIT, Math.max(PUBLISHED.callsPerTask[1], usualMost));
    const byBudget = droppedBy(basis, { perConversation: limit }).saving;
    const byTurn = LIMITS_TRIED.includes(limit) ? droppedBy(basis, { maxUses: limit }).saving : 0n;
    // max_uses is one line to set, so it wins wherever it gets most of what a budget would.
    const usesMaxUses = byTurn * 5n >= byBudget * 4n && (workload.tool.max_uses ?? Infinity) > limit;
    const saving = usesMaxUses ? byTurn : byBudget;
    if (!isWorthwhile(saving, basis.callCost())) return undefined;
    return {
      kind: usesMaxUses ? "set_max_uses" : "set_conversation_budget",
      ...(usesMaxUses ? maxUsesTo(workload, limit) : budgetOf(limit)),
      basis,
      simulator: ["uses", { [usesMaxUses ? "max_uses" : "per_conversation"]: limit }],
      title: usesMaxUses ? `Set max_uses to ${limit}` : `Limit conversations to ${limit} advisor calls`,
      evidence: `${count(busiest)} of ${counted(conversations, "conversation")} made ${percent(busiestCalls / calls.rows)} of the calls, up to ${count(sizes.quantile(1))} each.`,
      observations: calls.rows,
      saving: [saving, saving],
      risk: "The busiest conversations may be the hardest, and their executor may then need more turns.",
    };
  },
};

export const raiseMaxUses: Rule = {
  ...ON_LIMITS,
  check(workload) {
    const basis = workload.calls;
    const groups = basis.calls;
    const calls = allCalls(groups);
    const refused = calls.where((kind) => kind.errorCode === "max_uses_exceeded").rows;
    if (refused < Math.max(MIN_REFUSED, REFUSED_SHARE * calls.rows)) return undefined;
    const asked = Histogram.of(groups.map((group) => group.turnsAtLimit)).quantile(0.9);
    const wanted = Math.max((workload.tool.max_uses ?? 0) + 1, asked ?? 0);
    const meanCost = average(basis.callCost(), workload.priced.rows);
    return {
      kind: "raise_max_uses",
      ...maxUsesTo(workload, wanted),
      basis,
      title: `Raise max_uses to ${wanted}`,
      evidence: `${count(refused)} of ${counted(calls.rows, "call")} were refused with max_uses_exceeded, so the executor went on without advice that it had asked for.`,
      observations: calls.rows,
      outcome: "failed",
      saving: meanCost === null ? undefined : [-meanCost * BigInt(refused), 0n],
      risk: "Each extra call costs about as much as the others. Keep the limit if it is there to hold costs down.",
    };
  },
};
