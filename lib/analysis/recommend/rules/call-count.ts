import { PUBLISHED } from "@/lib/analysis/simulate/published";
import { loggedCost } from "@/lib/analysis/simulate/traffic";
import { droppedBy } from "@/lib/analysis/simulate/uses";
import { groupBy, quantile, sumOf } from "@/lib/collections";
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
  sources: ["api"],
  check(workload) {
    const calls = workload.stillUsing("max_uses", workload.priced);
    const sizes = [...groupBy(calls, (call) => call.conversation).values()]
      .map((own) => own.length)
      .sort((a, b) => b - a);
    const busiest = sizes.slice(0, Math.ceil(BUSIEST_SHARE * sizes.length));
    const busiestCalls = sumOf(busiest, Number);
    if (sizes.length < MIN_CONVERSATIONS || calls.length < MIN_CALLS || 2 * busiestCalls <= calls.length)
      return undefined;

    const limit = Math.max(PUBLISHED.callsPerTask[1], sizes[busiest.length] ?? 0);
    const byBudget = loggedCost(droppedBy(calls, { perConversation: limit }));
    const byTurn = loggedCost(droppedBy(calls, { maxUses: limit }));
    // max_uses is one line to set, so it wins wherever it gets most of what a budget would.
    const usesMaxUses = byTurn * 5n >= byBudget * 4n && (workload.tool.max_uses ?? Infinity) > limit;
    const saving = usesMaxUses ? byTurn : byBudget;
    if (!isWorthwhile(saving, loggedCost(calls))) return undefined;
    return {
      kind: usesMaxUses ? "set_max_uses" : "set_conversation_budget",
      title: usesMaxUses ? `Set max_uses to ${limit}` : `Limit conversations to ${limit} advisor calls`,
      evidence: `${count(busiest.length)} of ${counted(sizes.length, "conversation")} made ${percent(busiestCalls / calls.length)} of the calls, up to ${count(sizes[0])} each.`,
      observations: calls.length,
      saving: [saving, saving],
      isUncertain: true,
      risk: "The busiest conversations may be the hardest, and their executor may then need more turns.",
      change: usesMaxUses
        ? changedTool(workload, { max_uses: limit })
        : {
            where: "Your request loop, since the API has no limit for a conversation",
            text: `Count the advisor calls in each conversation. After ${limit}, leave the advisor out of "tools", and remove its server_tool_use and advisor_tool_result blocks from the history.`,
          },
    };
  },
};

export const raiseMaxUses: Rule = {
  sources: ["api"],
  check(workload) {
    const calls = workload.stillUsing("max_uses", workload.calls);
    const refused = calls.filter((call) => call.kind.errorCode === "max_uses_exceeded");
    if (refused.length < Math.max(MIN_REFUSED, REFUSED_SHARE * calls.length)) return undefined;
    const turns = [...groupBy(calls, (call) => call.conversation).values()].flatMap((own) => [
      ...groupBy(own, (call) => call.turn).values(),
    ]);
    const atLimit = turns.filter((turn) => turn.some((call) => call.kind.errorCode === "max_uses_exceeded"));
    const wanted = Math.max(
      (workload.tool.max_uses ?? 0) + 1,
      quantile(
        atLimit.map((turn) => turn.length),
        0.9,
      ) ?? 0,
    );
    const meanCost = average(loggedCost(workload.priced), workload.priced.length);
    return {
      kind: "raise_max_uses",
      title: `Raise max_uses to ${wanted}`,
      evidence: `${count(refused.length)} of ${counted(calls.length, "call")} were refused with max_uses_exceeded, so the executor went on without advice that it had asked for.`,
      observations: calls.length,
      outcome: "failed",
      saving: meanCost === null ? undefined : [-meanCost * BigInt(refused.length), 0n],
      risk: "Each extra call costs about as much as the others. Keep the limit if it is there to hold costs down.",
      change: changedTool(workload, { max_uses: wanted }),
    };
  },
};

export const seldomConsulted: Rule = {
  sources: ["api"],
  needsNoCalls: true,
  check({ passes, executor }) {
    const offered = [...new Set(passes.filter((pass) => pass.labels.offered).map((pass) => pass.conversation))];
    const firstTurns = offered.flatMap((conversation) => conversation.calls[0]?.responseNumber ?? []);
    if (offered.length < MIN_OFFERED || firstTurns.length >= SELDOM * offered.length) return undefined;
    const firstTurn = quantile(firstTurns, 0.5);
    const reminderHelps = Boolean(executor?.includes("haiku")) && (firstTurn ?? 0) < PUBLISHED.lateFirstCallTurn;
    return {
      kind: reminderHelps ? "add_reminder" : "seldom_consulted",
      title: reminderHelps
        ? "Remind the executor of its advisor at turn 2"
        : "Tell the executor when to consult, or drop the advisor",
      evidence: `The advisor was offered in ${counted(offered.length, "conversation")} and consulted in ${count(firstTurns.length)} (${percent(firstTurns.length / offered.length)})${firstTurn ? `, typically first at turn ${firstTurn}` : ""}.`,
      observations: offered.length,
      isUncertain: true,
      risk: reminderHelps
        ? "More calls cost more. Anthropic found that such a reminder raised Haiku's pass rate by about 7 points."
        : "More calls cost more, and easy tasks may need none. Anthropic found that a turn-2 reminder helps only Haiku, and only where the first call comes before turn 7.",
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
  sources: ["claude_code"],
  check({ priced }) {
    const calls = priced.filter((call) => call.labels.subagent);
    const share = shareOf(loggedCost(calls), loggedCost(priced)) ?? 0;
    if (calls.length < MIN_CALLS || share < SUBAGENT_SHARE) return undefined;
    return {
      kind: "limit_subagent_advice",
      title: "Keep subagents from consulting the advisor",
      evidence: `Subagents made ${counted(calls.length, "call")}, which is ${percent(share)} of the advisor's cost here.`,
      observations: calls.length,
      saving: [0n, loggedCost(calls)],
      isUncertain: true,
      risk: "This is an instruction and not a setting, so it may not always hold. Subagents with hard tasks may do worse.",
      change: {
        where: "The prompt of each routine subagent, in .claude/agents/",
        text: "Do not consult the advisor. If you are unsure, say so in your report.",
      },
    };
  },
};
