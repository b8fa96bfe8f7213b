import { allCalls, pricedCalls } from "@/lib/analysis/simulate/call-group";
import { Histogram } from "@/lib/analysis/simulate/histogram";
import { LARGEST_LIMIT, LIMITS_TRIED } from "@/lib/analysis/simulate/limit-sums";
import { BUDGET_STEPS } from "@/lib/analysis/simulate/notes";
import { PUBLISHED } from "@/lib/analysis/simulate/published";
import { Sums } from "@/lib/analysis/simulate/sums";
import { droppedBy } from "@/lib/analysis/simulate/uses";
import { sumOf } from "@/lib/collections";
import { count, counted, percent } from "@/lib/format";
import { average, shareOf } from "@/lib/usage/pricing/money";
import { changedTool, isWorthwhile, MIN_CALLS, type Rule } from "../rule";

const MIN_CONVERSATIONS = 5;
const BUSIEST_SHARE = 0.2;
const MIN_REFUSED = 3;
const REFUSED_SHARE = 0.05;
const MIN_OFFERED = 20;
const SELDOM = 0.2;
const SUBAGENT_SHARE = 0.3;

export const limitCalls: Rule = {
  type: "trade_off",
  sources: ["api"],
  needs: "calls",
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
      setting: usesMaxUses
        ? { name: "max_uses", from: workload.tool.max_uses ?? null, to: limit }
        : { name: "calls_per_conversation", from: null, to: limit },
      basis,
      simulator: ["uses", { [usesMaxUses ? "max_uses" : "per_conversation"]: limit }],
      title: usesMaxUses ? `Set max_uses to ${limit}` : `Limit conversations to ${limit} advisor calls`,
      evidence: `${count(busiest)} of ${counted(conversations, "conversation")} made ${percent(busiestCalls / calls.rows)} of the calls, up to ${count(sizes.quantile(1))} each.`,
      observations: calls.rows,
      saving: [saving, saving],
      risk: "The busiest conversations may be the hardest, and their executor may then need more turns.",
      change: usesMaxUses
        ? changedTool(workload, { max_uses: limit })
        : {
            where: "Your request loop, since the API has no limit for a conversation",
            text: `Count the advisor calls in each conversation, and stop offering the advisor after ${limit}. ${BUDGET_STEPS}`,
          },
    };
  },
};

export const raiseMaxUses: Rule = {
  type: "trade_off",
  sources: ["api"],
  needs: "calls",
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
      setting: { name: "max_uses", from: workload.tool.max_uses ?? null, to: wanted },
      basis,
      title: `Raise max_uses to ${wanted}`,
      evidence: `${count(refused)} of ${counted(calls.rows, "call")} were refused with max_uses_exceeded, so the executor went on without advice that it had asked for.`,
      observations: calls.rows,
      outcome: "failed",
      saving: meanCost === null ? undefined : [-meanCost * BigInt(refused), 0n],
      risk: "Each extra call costs about as much as the others. Keep the limit if it is there to hold costs down.",
      change: changedTool(workload, { max_uses: wanted }),
    };
  },
};

export const seldomConsulted: Rule = {
  type: "trade_off",
  sources: ["api"],
  check({ sums: { offeredConversations: offered, firstCallTurns }, executor, whole }) {
    const consulted = firstCallTurns.count();
    if (offered < MIN_OFFERED || consulted >= SELDOM * offered) return undefined;
    const firstTurn = firstCallTurns.quantile(0.5);
    const reminderHelps = executor === PUBLISHED.remindedModel && (firstTurn ?? 0) < PUBLISHED.lateFirstCallTurn;
    return {
      kind: reminderHelps ? "add_reminder" : "seldom_consulted",
      title: reminderHelps
        ? "Remind the executor of its advisor at turn 2"
        : "Tell the executor when to consult, or drop the advisor",
      evidence: `The advisor was offered in ${counted(offered, "conversation")} and consulted in ${count(consulted)} (${percent(consulted / offered)})${firstTurn ? `, typically first at turn ${firstTurn}` : ""}.`,
      observations: offered,
      basis: whole,
      risk: reminderHelps
        ? "More calls cost more. Anthropic found that such a reminder raised Haiku 4.5's pass rate by about 7 points."
        : "More calls cost more, and easy tasks may need none. Anthropic found that a turn-2 reminder helps only Haiku 4.5, and only where the first call comes before turn 7.",
      change: reminderHelps
        ? {
            where: "A user message before the second turn, if the advisor has not been called",
            text: "You can consult your advisor. If the approach is not obvious, do so before you go further.",
          }
        : {
            where: "The system prompt",
            text: "Consult the advisor before you commit to an approach, and again when the same error comes back.",
          },
    };
  },
};

export const subagentAdvice: Rule = {
  type: "trade_off",
  sources: ["claude_code"],
  needs: "calls",
  check({ priced, calls: basis }) {
    const calls = Sums.of(basis.calls.map((group) => group.ofSubagents));
    const share = shareOf(calls.cost(), priced.cost()) ?? 0;
    if (calls.rows < MIN_CALLS || share < SUBAGENT_SHARE) return undefined;
    return {
      kind: "limit_subagent_advice",
      basis,
      title: "Keep subagents from consulting the advisor",
      evidence: `Subagents made ${counted(calls.rows, "call")}, which is ${percent(share)} of the advisor's cost here.`,
      observations: calls.rows,
      saving: [0n, calls.cost()],
      risk: "This is an instruction and not a setting, so it may not always hold. Subagents with hard tasks may do worse.",
      change: {
        where: "The prompt of each routine subagent, in .claude/agents/",
        text: "Do not consult the advisor. If you are unsure, say so in your report.",
      },
    };
  },
};
