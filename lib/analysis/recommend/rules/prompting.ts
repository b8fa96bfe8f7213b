import { PUBLISHED } from "@/lib/analysis/simulate/published";
import { Sums } from "@/lib/analysis/simulate/sums";
import { count, counted, percent } from "@/lib/format";
import { shareOf } from "@/lib/usage/pricing/money";
import { MIN_CALLS, type Rule } from "../rule";

const MIN_OFFERED = 20;
const SELDOM = 0.2;
const SUBAGENT_SHARE = 0.3;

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
