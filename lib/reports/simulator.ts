import * as z from "zod";
import {
  COMPACT_AT,
  changesFor,
  definitionOf,
  effectOf,
  hasUnknownCost,
  monthlyOf,
  NO_QUALITY,
  savingFields,
  usualValue,
  WINDOW_DAYS,
  wouldHave,
} from "@/lib/analysis/plans";
import type { Scenario, Workload } from "@/lib/analysis/replay";
import {
  CACHING_SETTINGS,
  callsIn,
  crossesTokenizer,
  PUBLISHED,
  savingOf,
  sumsOf,
  workloadKey,
  workloadName,
} from "@/lib/analysis/replay";
import { ascending } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { count, dollars, modelName, sentences } from "@/lib/format";
import { oneOf, onOrOff } from "@/lib/options";
import { queryOptions } from "@/lib/query/query";
import { usd } from "@/lib/usage/pricing/money";
import { hasAdvisorOptions } from "@/lib/usage/row";
import { capOption, capView } from "./advice-cap";
import { cachingView } from "./advisor-caching";
import { callFields } from "./call-fields";
import { FEWER_CALLS, limitOption } from "./call-limits";
import { compactionView, sizeOption } from "./compaction";
import { modelOptions, refusalOf, SAME_TOKENS, TOKENIZER_WARNING } from "./other-models";
import { loadWindow, pricedModel } from "./replay";
import { defineReport } from "./report";

const ttl = oneOf(CACHING_SETTINGS).optional();

/** In the order in which each is replayed on top of those before it, which is that of a plan's steps. */
const scenarioOptions = {
  mended: onOrOff.optional().describe("As if the start of the executor's prompt had never changed."),
  executor_cache: ttl.describe("The executor's cache."),
  subagent_cache: ttl.describe("The cache of Claude Code's subagents."),
  caching: ttl.describe("The advisor's cache."),
  max_tokens: capOption.optional().describe("The advisor's cap."),
  max_uses: limitOption.describe("Calls a turn."),
  per_conversation: limitOption.describe("Calls a conversation."),
  ...modelOptions,
  alone: oneOf(["executor", "advisor"]).optional().describe("That model does all the work, and no calls are made."),
  compact_at: sizeOption.optional().describe("The size of prompt at which a thread compacts."),
};

const NO_LIMITS = { max_uses: undefined, per_conversation: undefined, alone: undefined };

const OF_THE_API = ["caching", "max_tokens", "max_uses", "per_conversation", "batch"];

function windowRefusal(source: string | undefined, size: number | undefined) {
  const { margin, windows } = PUBLISHED.autoCompact;
  const [least, most] = [windows[0] - margin, windows[1] - margin];
  if (source !== "claude_code" || !size || (size >= least && size <= most)) return undefined;
  return `Claude Code can compact only between ${count(least)} and ${count(most)} tokens.`;
}

export const workloadOptions = queryOptions.safeExtend({
  workload: z.string().optional().describe("A workload's id, as this answer lists them. By default the costliest."),
});

/** Some workloads as a list to choose from, the costliest first, and the one that was chosen. */
export function choose(workloads: Workload[], asked: string | undefined, lack = "did not run") {
  const listed = workloads
    .map((workload) => ({
      workload,
      id: workloadKey(workload.id),
      name: workloadName(workload.id),
      cost: sumsOf(workload.groups).cost(),
    }))
    .sort((a, b) => ascending(b.cost, a.cost) || ascending(a.name, b.name));
  const chosen = asked ? listed.find(({ id }) => id === asked) : listed[0];
  if (asked && !chosen) throw new LedgerError("refused", `That workload ${lack} in this period and filter.`);
  return { chosen, workloads: listed.map(({ id, name, cost }) => ({ id, name, cost_usd: usd(cost) })) };
}

export const simulation = defineReport({
  summary: `What one workload would have cost under several settings together. By default it replays the last ${WINDOW_DAYS} days of logs.`,
  options: workloadOptions.safeExtend(scenarioOptions),
  tables: ["settings", "workloads"],
  thread: () => "replay",
  async run(ledger, options) {
    const { from, to, tz, filter, max_uses, per_conversation, alone, compact_at } = options;
    const limits = { max_uses, per_conversation, alone };
    const { traffic, window, fields } = await loadWindow(ledger, { from, to, tz, filter }, { ...limits, compact_at });
    const { chosen, workloads } = choose(traffic.workloads, options.workload);
    const { groups = [], id } = chosen?.workload ?? {};
    const asked = (Object.keys(scenarioOptions) as (keyof typeof scenarioOptions)[]).flatMap((setting) => {
      const value = options[setting];
      const isModel = setting === "executor" || setting === "advisor";
      return value ? { setting, to: isModel ? pricedModel(ledger.book, value as string) : value } : [];
    });
    const scenarioOf = (some: typeof asked): Scenario => Object.fromEntries(some.map((one) => [one.setting, one.to]));
    const scenario = scenarioOf(asked);
    const lacking = id && !hasAdvisorOptions(id.owner) && asked.find(({ setting }) => OF_THE_API.includes(setting));
    const refusal = lacking
      ? `Claude Code and Managed Agents have no ${lacking.setting} to set.`
      : (windowRefusal(id?.owner.source, compact_at) ?? refusalOf(groups, scenario));
    const isPartlyKnown = chosen !== undefined && hasUnknownCost(chosen.workload);
    function figuresOf(settings: Scenario, base?: Scenario) {
      const saving = savingOf(groups, settings, base);
      // Where some cost is unknown, no change in the rest does not show that there is none.
      if (refusal || (isPartlyKnown && saving.every((end) => end === 0n))) return savingFields(undefined);
      return savingFields(
        saving,
        monthlyOf(groups, window, (some) => savingOf(some, settings, base)),
      );
    }
    const [calls, logged, total] = [callsIn(groups), sumsOf(groups).cost(), figuresOf(scenario)];
    function verdictOn() {
      const [effect, cost] = [effectOf(total), dollars(usd(logged))];
      if (logged === 0n)
        return chosen ? "None of this workload's requests has a known cost." : "Nothing ran in these days.";
      const gap = isPartlyKnown && "That leaves out the requests whose cost is unknown.";
      if (asked.length === 0)
        return sentences(`As logged, it cost ${cost}.`, gap, "Change a setting to see what it would have saved.");
      if (!effect) return refusal ?? "Cannot tell, since the cost that this would change is unknown.";
      if (total.saving_low_usd === "0" && total.saving_high_usd === "0")
        return `That would have left its cost at ${cost}.`;
      const together = `${asked.length > 1 ? "Together these" : "This"} ${wouldHave(savingOf(groups, scenario))}, against ${cost}.`;
      return sentences(together, effect.isMonthly && `It ${effect.headline.toLowerCase()}.`, gap);
    }
    const hasCalls = sumsOf(calls).priced().rows > 0;
    const { max_tokens, compact_at: _, ...withoutCap } = scenario;
    // The curve can follow the limits only in a replay that was told of a size.
    const beforeCompaction = { ...scenario, ...(!compact_at && NO_LIMITS), compact_at: undefined };
    const ofCompaction =
      id &&
      compactionView(
        groups,
        beforeCompaction,
        compact_at ?? COMPACT_AT[id.owner.source === "api" ? "api" : "claude_code"],
      );
    const canCompact = ofCompaction?.curve.some((row) => row.compactions_high > 0);
    const [ofCaching, ofCap] =
      chosen && hasCalls
        ? [
            cachingView([chosen.workload], {}, options),
            capView(calls, withoutCap, max_tokens ?? usualValue(calls, "max_tokens", null) ?? PUBLISHED.suggestedCap),
          ]
        : [];
    return {
      ...fields,
      verdict: verdictOn(),
      is_refused: Boolean(refusal),
      workloads,
      workload: chosen && id ? { id: chosen.id, name: chosen.name, source: id.owner.source, filter: id.filter } : null,
      /** What most of its requests ran under. A setting that it does not have is absent, and one that is not logged or not set is null. */
      logged: {
        executor: id?.executor ? modelName(id.executor) : null,
        advisor: hasCalls ? modelName(id?.advisor) : undefined,
        ...Object.fromEntries(
          (["executor_cache", "subagent_cache", "caching", "max_tokens", "max_uses"] as const)
            .filter((name) => groups.some(({ ran }) => name in ran))
            .map((name) => [name, usualValue(groups, name) ?? null]),
        ),
      } as Record<string, string | number | null | undefined>,
      logged_usd: usd(logged),
      ...total,
      /** What each adds to those before it. */
      settings: refusal
        ? []
        : asked.map((one, index) => ({ ...one, ...figuresOf(scenarioOf([one]), scenarioOf(asked.slice(0, index))) })),
      definition: id && !refusal ? definitionOf(changesFor(scenario, id.owner.source, id.advisor)) : [],
      caching: ofCaching ?? null,
      cap: ofCap ?? null,
      compaction: canCompact && ofCompaction ? ofCompaction : null,
      left_out: callFields(calls, {}).left_out,
      warnings: crossesTokenizer(groups, scenario) ? [TOKENIZER_WARNING] : [],
      assumptions: [
        "Each request is replayed from the settings that it really ran under, so one that already ran this way saves nothing.",
        ...(ofCaching?.assumptions ?? []),
        ...(ofCap ? [...ofCap.assumptions, FEWER_CALLS] : []),
        ...((canCompact && ofCompaction?.assumptions) || []),
        SAME_TOKENS,
        NO_QUALITY,
      ],
    };
  },
});
