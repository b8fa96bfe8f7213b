import { pricedCalls } from "@/lib/analysis/simulate/call-group";
import { advisorAlone, swapModels } from "@/lib/analysis/simulate/models";
import { PUBLISHED } from "@/lib/analysis/simulate/published";
import { ascending, sumOf } from "@/lib/collections";
import { counted, dollars, modelName } from "@/lib/format";
import { times, usd } from "@/lib/usage/pricing/money";
import { advisorsAtLeastAsStrongAs, pairStatus, tokenizerShift } from "@/lib/usage/pricing/pairs";
import { SOURCES } from "@/lib/usage/row";
import { type Change, changedTool, isWorthwhile, MIN_CALLS, type Rule } from "../rule";
import type { Workload } from "../workloads";

function otherAdvisor(workload: Workload, model: string): Change {
  if (workload.team.source === "api") return changedTool(workload, { model });
  if (workload.team.source === "claude_code")
    return { where: "Claude Code's settings.json", text: JSON.stringify({ advisorModel: model }, null, 2) };
  return { where: "The agent's advisor", text: JSON.stringify({ type: "advisor", model }, null, 2) };
}

export const selfAdvising: Rule = {
  sources: [...SOURCES],
  check({ executor, advisor, priced, team }) {
    if (executor !== advisor) return undefined;
    const cost = priced.cost();
    return {
      kind: "self_advising",
      title: `Stop ${modelName(advisor)} advising itself`,
      evidence: `In ${counted(priced.rows, "call")}, costing ${dollars(usd(cost))}, the advisor was the executor's own model.`,
      observations: priced.rows,
      saving: [0n, cost],
      isUncertain: true,
      risk: "A second look by the same model can still catch mistakes. If it does, a stronger advisor is the other way out.",
      change:
        team.source === "claude_code"
          ? { where: "In Claude Code", text: "/advisor off" }
          : { where: "For new conversations", text: "Remove the advisor from the tools or the agent." },
    };
  },
};

export const cheaperAdvisor: Rule = {
  sources: [...SOURCES],
  check(workload) {
    const { executor, priced, book } = workload;
    const advisor = workload.advisor as string;
    const logged = priced.cost();
    const [best] = advisorsAtLeastAsStrongAs(advisor)
      // Each Mythos model costs the same as its Fable twin, so naming it would add nothing.
      .filter(
        (model) =>
          model !== executor &&
          pairStatus(executor, model) === "valid" &&
          model.includes("mythos") === advisor.includes("mythos"),
      )
      .map((model) => {
        const most = swapModels([{ pair: workload, sums: priced }], { advisor: model }, book).saving;
        const countsMore = tokenizerShift(advisor, model) > 0;
        return {
          model,
          most,
          countsMore,
          least: countsMore ? logged - times(logged - most, PUBLISHED.newTokenizerFactor) : most,
        };
      })
      .sort((a, b) => ascending(b.least, a.least));
    if (!best || !isWorthwhile(best.least, logged)) return undefined;
    return {
      kind: "cheaper_advisor",
      title: `Use ${modelName(best.model)} as the advisor`,
      evidence: `It is valid for this executor and ranks at least as high as ${modelName(advisor)} among Anthropic's pairs. The same ${counted(priced.rows, "call")} would have cost ${dollars(usd(logged - best.most))} instead of ${dollars(usd(logged))}.`,
      observations: priced.rows,
      saving: [best.least, best.most],
      risk: `Another model gives other advice, of another length: try it on your own tasks first.${best.countsMore ? " It counts about 30% more tokens for the same text, which the low end allows for." : ""}`,
      change: otherAdvisor(workload, best.model),
    };
  },
};

export const advisorAloneIsCheaper: Rule = {
  sources: ["api", "claude_code"],
  check(workload) {
    const { executor, advisor, book, team } = workload;
    // What the pair cost under a cap or caching that has since been changed says nothing of it today.
    const groups = workload.stillUsing("caching", "max_tokens");
    const priced = pricedCalls(groups);
    const conversations = sumOf(groups, (group) => group.callsPerConversation.count());
    const passes = workload.sums.passes.filter(({ calls }) => calls && groups.includes(calls));
    if (executor === advisor || priced.rows < MIN_CALLS) return undefined;
    const { pair, alone, crossesTokenizer } = advisorAlone(groups, passes, book);
    // Where the executor's side is not logged or not priced, the advisor alone would only seem free.
    if (alone === 0n) return undefined;
    // Conversations that never consulted would move to the dearer model too.
    const unconsulted = workload.sums.passes
      .filter((group) => !group.consulted)
      .flatMap((group) => [group.others, group.afterAdvice])
      .map((sums) => ({ pair: workload, sums }));
    const most = pair - alone + swapModels(unconsulted, { executor: advisor as string }, book).saving;
    const countsMore = crossesTokenizer && tokenizerShift(executor, advisor as string) > 0;
    const least = countsMore ? most - times(alone, PUBLISHED.newTokenizerFactor) + alone : most;
    if (!isWorthwhile(least, pair)) return undefined;
    return {
      kind: "advisor_alone",
      title: `Try ${modelName(advisor)} on its own`,
      evidence: `In ${counted(conversations, "conversation")} that consulted under today's settings, the pair cost ${dollars(usd(pair))}, and ${modelName(advisor)} alone would have cost ${dollars(usd(alone))} for the same tokens.`,
      observations: priced.rows,
      saving: [least, most],
      isUncertain: true,
      risk: "The stronger model would take other steps and write other amounts. Caching or a cap may make the pair the cheaper again.",
      change:
        team.source === "claude_code"
          ? { where: "In Claude Code", text: `/model ${advisor}\n/advisor off` }
          : {
              where: "The request, with the advisor removed from its tools",
              text: `"model": ${JSON.stringify(advisor)}`,
            },
    };
  },
};
