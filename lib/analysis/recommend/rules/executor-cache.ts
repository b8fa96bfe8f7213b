import type { Basis } from "@/lib/analysis/simulate/basis";
import {
  chooseExecutorCaching,
  countPasses,
  executorCost,
  executorFit,
  mending,
  passSums,
} from "@/lib/analysis/simulate/executor-cache";
import { CAUSES } from "@/lib/analysis/simulate/miss-causes";
import type { Agent } from "@/lib/analysis/simulate/pass-group";
import type { Caching } from "@/lib/analysis/simulate/sums";
import { groupBy, sumOf } from "@/lib/collections";
import { count, counted } from "@/lib/format";
import type { MissCause } from "@/lib/usage/row";
import {
  type Change,
  CLAUDE_CODE_SETTINGS,
  type Finding,
  isWorthwhile,
  jsonChange,
  MIN_CALLS,
  type Rule,
} from "../rule";
import type { Workload } from "../workloads";

const MIN_MISSES = 2;
/** A steady prompt has no downside, so it is worth advising from a fiftieth of the executor's cost. */
const LEAST_MENDED = 50n;

/** What mending the prefix would save, where it changes often enough for that to be worth doing. */
export function worthMending(basis: Basis) {
  const found = mending(basis);
  return found.misses.rows >= MIN_MISSES && found.saving * LEAST_MENDED >= executorCost(basis) ? found : undefined;
}

/** Another setting for the executor's cache, where one would save enough. */
export function worthChanging(basis: Basis) {
  const { passes, from, best, saving, logged } = chooseExecutorCaching(basis);
  return passes >= MIN_CALLS && from && best && best !== from && isWorthwhile(saving, logged)
    ? { from, best, saving }
    : undefined;
}

export const mendPrefix: Rule = {
  type: "free_win",
  sources: ["api", "claude_code"],
  needs: "passes",
  check({ passes: basis, team }) {
    const found = worthMending(basis);
    if (!found) return undefined;
    const { misses, saving } = found;
    const [commonest] = [...groupBy(misses.list(), (sum) => sum.tariff.kind.miss as MissCause)]
      .map(([cause, own]) => ({ cause, misses: sumOf(own, (sum) => sum.rows) }))
      .sort((a, b) => b.misses - a.misses);
    const cause = commonest?.cause ?? "prefix_changed";
    const named =
      cause === "prefix_changed"
        ? ""
        : ` For ${count(commonest?.misses)} of them the API gave the reason: ${CAUSES[cause].name.toLowerCase()}.`;
    return {
      kind: "mend_executor_cache",
      title: "Keep the start of the executor's prompt from changing",
      evidence: `${count(misses.rows)} of ${counted(countPasses(basis.passes, "passes"), "request")} arrived before the cache expired, but paid for their prompt again because its start had changed.${named}`,
      observations: misses.rows,
      basis,
      saving: [saving, saving],
      simulator: ["cache", { caching: "mended" }],
      tuning: { mended: true },
      isUncertain: true,
      risk: "The logs show that the prompt changed, but not the line that did. The saving is reached only if every such change stops.",
      change:
        team.source === "claude_code"
          ? {
              where: "In Claude Code",
              text: "Choose the effort, MCP servers and plugins before a session starts, and leave them as they are until it ends.",
            }
          : { where: "Your prompt", text: CAUSES[cause].remedy },
    };
  },
};

function changeTo({ team }: Workload, agent: Agent, ttl: Caching): Change {
  if (team.source === "claude_code")
    return jsonChange(CLAUDE_CODE_SETTINGS, { [agent === "main" ? "promptCacheTtl" : "subagentPromptCacheTtl"]: ttl });
  if (ttl === "off")
    return { where: "Each request", text: "Remove cache_control from the request and from its blocks." };
  return {
    where: "Each request, at its top level and on any block that has one",
    text: `"cache_control": { "type": "ephemeral", "ttl": "${ttl}" }`,
  };
}

function describe(
  basis: Basis,
  agent: Agent,
  from: Caching,
  best: Caching,
): Pick<Finding, "kind" | "title" | "evidence" | "risk"> {
  const sums = passSums(basis.passes).priced();
  const requests = counted(countPasses(basis.passes, "passes"), "request");
  const whose = agent === "main" ? "the executor's" : "the subagents'";
  if (from === "off") {
    return {
      kind: "enable_executor_caching",
      title: `Turn on ${whose} prompt cache with the ${best} TTL`,
      evidence: `${count(countPasses(basis.passes, "chained"))} of ${requests} resent the previous prompt, and paid for it in full.`,
      risk: "A prompt whose start keeps changing, as with a time in the system prompt, costs more cached than not.",
    };
  }
  if (best === "off") {
    return {
      kind: "disable_executor_caching",
      title: `Turn ${whose} prompt cache off`,
      evidence: `In ${requests}, too little of what was written to the cache was read again to pay for the writes.`,
      risk: "If the requests share a long start, caching that part alone may save more.",
    };
  }
  return {
    kind: "change_executor_cache_ttl",
    title: `Change ${whose} cache TTL from ${from} to ${best}`,
    evidence:
      best === "1h"
        ? `${count(sums.where((kind) => kind.miss === "expired").rows)} of ${requests} came after the cache had expired. An hour keeps enough of them to pay for the dearer writes.`
        : `Few of ${requests} came between 5 minutes and an hour after the one before, so the dearer 1h writes do not pay back.`,
    risk: "The saving holds while the time between requests stays as it is.",
  };
}

export const executorCaching = (agent: Agent): Rule => ({
  type: "free_win",
  sources: ["api", "claude_code"],
  needs: "passes",
  check(workload) {
    const basis = workload.passes.only({
      passes: workload.passes.passes.filter((group) => group.traits.agent === agent),
    });
    const found = worthChanging(basis);
    if (!found) return undefined;
    const { from, best, saving } = found;
    return {
      ...describe(basis, agent, from, best),
      setting: { name: agent === "main" ? "executor_cache_ttl" : "subagent_cache_ttl", from, to: best },
      observations: countPasses(basis.passes, "passes"),
      basis,
      saving: [saving, saving],
      simulator: ["cache", { caching: best }],
      tuning: { executorCaching: { [agent]: best } },
      isUncertain: best !== "off" && executorFit(basis.passes)?.fits === false,
      change: changeTo(workload, agent, best),
    };
  },
});
