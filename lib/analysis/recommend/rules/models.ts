import type { Basis } from "@/lib/analysis/simulate/basis";
import { countPasses } from "@/lib/analysis/simulate/executor-cache";
import { advisorAlone, partsOf, swapModels } from "@/lib/analysis/simulate/models";
import { ascending } from "@/lib/collections";
import { counted, dollars, modelName } from "@/lib/format";
import { LISTED_BY_ID } from "@/lib/usage/pricing/list-prices";
import { usd } from "@/lib/usage/pricing/money";
import { advisorsAtLeastAsStrongAs, pairStatus } from "@/lib/usage/pricing/pairs";
import { SOURCES } from "@/lib/usage/row";
import { type Change, CLAUDE_CODE_SETTINGS, changedTool, isWorthwhile, jsonChange, type Rule } from "../rule";
import type { Workload } from "../workloads";

const MORE_TOKENS = " It counts about 30% more tokens for the same text, which the low end allows for.";

const isFableClass = (model: string | null) => /^claude-(?:fable|mythos)-/.test(model ?? "");

/** Each Mythos model costs the same as its Fable twin, so naming it to others would add nothing. */
const isOpenTo = (model: string, current: string) => model.includes("mythos") === current.includes("mythos");

const tried = (basis: Basis, role: "executor" | "advisor") => (model: string) => ({
  model,
  move: swapModels(partsOf(basis), { [role]: model }),
});

function otherAdvisor(workload: Workload, model: string): Change {
  if (workload.team.source === "api") return changedTool(workload, { model });
  if (workload.team.source === "claude_code") return jsonChange(CLAUDE_CODE_SETTINGS, { advisorModel: model });
  return jsonChange("The agent", { multiagent: { advisor: { type: "enabled", model } } });
}

export const selfAdvising: Rule = {
  type: "trade_off",
  sources: [...SOURCES],
  needs: "calls",
  check({ executor, advisor, priced, team, calls: basis }) {
    if (executor !== advisor) return undefined;
    return {
      kind: "self_advising",
      title: `Stop ${modelName(advisor)} advising itself`,
      evidence: `In ${counted(priced.rows, "call")}, the advisor was the executor's own model.`,
      setting: { name: "advisor_model", from: advisor, to: null },
      observations: priced.rows,
      basis,
      saving: [0n, basis.callCost()],
      risk: "A second look by the same model can still catch mistakes. If it does, a stronger advisor is the other way out.",
      change:
        team.source === "claude_code"
          ? { where: "In Claude Code", text: "/advisor off" }
          : { where: "For new conversations", text: "Remove the advisor from the tools or the agent." },
    };
  },
};

export const cheaperAdvisor: Rule = {
  type: "trade_off",
  sources: [...SOURCES],
  needs: "calls",
  check(workload) {
    const { executor, advisor, priced, team, calls: basis } = workload;
    if (!advisor) return undefined;
    // Claude Code silently drops any other advisor from a Fable executor.
    const needsFable = team.source === "claude_code" && isFableClass(executor);
    const [best] = advisorsAtLeastAsStrongAs(advisor)
      .filter((model) => model !== executor && isOpenTo(model, advisor))
      // Managed Agents do not log the executor, but whichever accepts this advisor accepts one that ranks as high.
      .filter((model) => executor === null || pairStatus(executor, model) === "valid")
      .filter((model) => !needsFable || isFableClass(model))
      .map(tried(basis, "advisor"))
      .sort((a, b) => ascending(b.move.least, a.move.least));
    if (!best || !isWorthwhile(best.move.least, best.move.before)) return undefined;
    const { model, move } = best;
    return {
      kind: "cheaper_advisor",
      title: `Try ${modelName(model)} as the advisor`,
      evidence: `It ranks at least as high as ${modelName(advisor)} among Anthropic's pairs. The same ${counted(priced.rows, "call")} would have cost ${dollars(usd(move.after))} instead of ${dollars(usd(move.before))}.`,
      setting: { name: "advisor_model", from: advisor, to: model },
      observations: priced.rows,
      basis,
      saving: [move.least, move.most],
      simulator: ["models", { advisor: model }],
      risk: `Another model gives other advice, of another length.${move.least < move.most ? MORE_TOKENS : ""}`,
      change: otherAdvisor(workload, model),
    };
  },
};

const runningOn = ({ team }: Workload, model: string): Change =>
  team.source === "claude_code"
    ? { where: "In Claude Code", text: `/model ${model}` }
    : { where: "The request", text: `"model": ${JSON.stringify(model)}` };

export const advisorAloneIsCheaper: Rule = {
  type: "trade_off",
  sources: ["api", "claude_code"],
  needs: "calls",
  check(workload) {
    const { executor, advisor, priced, team, whole: basis } = workload;
    if (!advisor || executor === advisor) return undefined;
    const { before, after, least, most } = advisorAlone(basis, { movesAll: true });
    // Where the executor's side is not logged or not priced, the advisor alone would only seem free.
    if (after === 0n || !isWorthwhile(least, before)) return undefined;
    const { where, text } = runningOn(workload, advisor);
    return {
      kind: "advisor_alone",
      title: `Try ${modelName(advisor)} on its own`,
      evidence: `The pair cost ${dollars(usd(before))}. With no advisor, ${modelName(advisor)} would have cost ${dollars(usd(after))} for the same work, counting the conversations that never consulted.`,
      setting: { name: "executor_model", from: executor, to: advisor },
      observations: priced.rows,
      basis,
      saving: [least, most],
      simulator: ["models", { advisor_alone: true }],
      risk: `The stronger model would take other steps and write other amounts.${least < most ? MORE_TOKENS : ""}`,
      change:
        team.source === "claude_code"
          ? { where, text: `${text}\n/advisor off` }
          : { where: "The request, with the advisor removed from its tools", text },
    };
  },
};

/** Another executor is a large change to test, so it must save a fifth. */
const LEAST_EXECUTOR_SAVING = 5n;

const lineOf = (model: string) => LISTED_BY_ID.get(model)?.pairLine ?? Infinity;

export const cheaperExecutor: Rule = {
  type: "trade_off",
  sources: ["api", "claude_code"],
  needs: "passes",
  check(workload) {
    const { executor, advisor, passes: basis } = workload;
    if (!executor) return undefined;
    // The strongest model that saves enough. Haiku is too long a step down to propose on cost alone.
    const [best] = [...LISTED_BY_ID.keys()]
      .filter((model) => lineOf(model) < Infinity && !model.includes("haiku") && isOpenTo(model, executor))
      .filter((model) => model !== advisor && (!advisor || pairStatus(model, advisor) !== "invalid"))
      .map(tried(basis, "executor"))
      .filter(({ move }) => move.least > 0n && move.least * LEAST_EXECUTOR_SAVING >= move.before)
      .sort((a, b) => lineOf(a.model) - lineOf(b.model) || ascending(b.move.least, a.move.least));
    if (!best) return undefined;
    const { model, move } = best;
    const passes = countPasses(basis.passes, "passes");
    return {
      kind: "cheaper_executor",
      title: `Try ${modelName(model)} as the executor`,
      evidence: `The same ${counted(passes, "request")} would have cost ${dollars(usd(move.after))} instead of ${dollars(usd(move.before))}.`,
      setting: { name: "executor_model", from: executor, to: model },
      observations: passes,
      basis,
      saving: [move.least, move.most],
      simulator: ["models", { executor: model }],
      risk: `Another model may need more steps, or fail more tasks.${move.least < move.most ? MORE_TOKENS : ""}`,
      change: runningOn(workload, model),
    };
  },
};
