import type { Caching, Group, Ran, WorkloadId } from "@/lib/analysis/replay";
import {
  CACHING_SETTINGS,
  countCalls,
  countPasses,
  daysOf,
  executorFit,
  isPrefixMiss,
  savingOf,
  sumsOf,
} from "@/lib/analysis/replay";
import { ascending, groupBy, sumOf } from "@/lib/collections";
import { count, counted, percent } from "@/lib/format";
import type { MissCause } from "@/lib/usage/row";
import { CAUSES } from "../miss-causes";
import type { Finding, Rule, Subject } from "./step";

const KEEP_THINKING =
  "Your requests clear old thinking, which breaks the advisor's cache: set clear_thinking's keep to \"all\" first.";

/** The value of a setting that most of some requests ran under, apart from one value. */
export function usualValue<Name extends keyof Ran>(groups: Group[], name: Name, except?: Ran[Name]) {
  const known = groups.filter(({ ran }) => ran[name] !== undefined && ran[name] !== except);
  return [...groupBy(known, ({ ran }) => ran[name])].sort(([, a], [, b]) => sumsOf(b).rows - sumsOf(a).rows)[0]?.[0];
}

/** The value of a cache that saves the most, if any saves something. */
function bestCache({ groups, base, id }: Subject, name: "caching" | "executor_cache" | "subagent_cache") {
  const choices = CACHING_SETTINGS.filter((ttl) => ttl !== "off" || id.owner.source === "api");
  const [best] = choices
    .map((ttl) => ({ ttl, saving: savingOf(groups, { [name]: ttl }, base)[0] }))
    .sort((a, b) => ascending(b.saving, a.saving));
  return best && best.saving > 0n ? best.ttl : undefined;
}

/** A workload with no advisor has one model, which needs no name for its role. */
const theExecutors = ({ advisor }: WorkloadId) => (advisor ? "the executor's" : "the");

const mendPrefix: Rule = {
  type: "free_win",
  sources: ["api", "claude_code"],
  find({ passes, id }) {
    const misses = sumsOf(passes).priced().where(isPrefixMiss);
    const [commonest] = [...groupBy(misses.list(), (sum) => sum.rateClass.kind.miss as MissCause)]
      .map(([cause, own]) => ({ cause, misses: sumOf(own, (sum) => sum.rows) }))
      .sort((a, b) => b.misses - a.misses);
    if (!commonest) return undefined;
    const { name, remedy } = CAUSES[commonest.cause];
    const named =
      commonest.cause === "prefix_changed"
        ? ""
        : ` For ${count(commonest.misses)} of them the API gave the reason: ${name.toLowerCase()}.`;
    return {
      kind: "mend_executor_cache",
      title: `Keep the start of ${theExecutors(id)} prompt from changing`,
      evidence: `${count(misses.rows)} of ${counted(countPasses(passes), "request")} arrived before the cache expired, but paid for their prompt again because its start had changed.${named}`,
      observations: misses.rows,
      settings: { mended: true },
      from: false,
      isUncertain: true,
      risk: "The logs show that the prompt changed, but not the line that did. The saving is reached only if every such change stops.",
      change: id.owner.source === "api" ? { where: "In your prompt", text: remedy } : undefined,
    };
  },
};

type Words = Pick<Finding, "kind" | "title" | "evidence" | "risk">;

function onExecutorCache(passes: Group[], whose: string, from: Caching | undefined, to: Caching): Words {
  const requests = counted(countPasses(passes), "request");
  if (to === "off")
    return {
      kind: "disable_executor_caching",
      title: `Turn ${whose} prompt cache off`,
      evidence: `In ${requests}, too little of what was written to the cache was read again to pay for the writes.`,
      risk: "If the requests share a long start, caching that part alone may save more.",
    };
  if (!from || from === "off")
    return {
      kind: "enable_executor_caching",
      title: `Turn on ${whose} prompt cache with the ${to} TTL`,
      evidence: `${count(countPasses(passes, "chained"))} of ${requests} resent the previous prompt, and paid for it in full.`,
      risk: "A prompt whose start keeps changing, as with a time in the system prompt, costs more cached than not.",
    };
  return {
    kind: "change_executor_cache_ttl",
    title: `Change ${whose} cache TTL from ${from} to ${to}`,
    evidence:
      to === "1h"
        ? `${count(sumsOf(passes).where((kind) => kind.miss === "expired").rows)} of ${requests} came after the cache had expired. An hour keeps enough of them to pay for the dearer writes.`
        : `Few of ${requests} came between 5 minutes and an hour after the one before, so the dearer 1h writes do not pay back.`,
    risk: "The saving holds while the time between requests stays as it is.",
  };
}

const executorCaching = (name: "executor_cache" | "subagent_cache"): Rule => ({
  type: "free_win",
  sources: ["api", "claude_code"],
  find(subject) {
    const to = bestCache(subject, name);
    if (!to) return undefined;
    const passes = subject.passes.filter(({ ran }) => name in ran && ran[name] !== to);
    const from = usualValue(passes, name);
    const { requests, predictedShare } = executorFit(passes);
    const whose = name === "subagent_cache" ? "the subagents'" : theExecutors(subject.id);
    return {
      ...onExecutorCache(passes, whose, from, to),
      settings: { [name]: to },
      from,
      observations: countPasses(passes),
      isUncertain: to !== "off" && requests > 0 && predictedShare < LEAST_PREDICTED,
    };
  },
});

/** A replay of the executor's cache fits only if the TTL rule predicts this share of the hits and misses. */
export const LEAST_PREDICTED = 0.9;

function onAdvisorCache(groups: Group[], from: Caching | undefined, to: Caching): Words {
  const calls = counted(sumsOf(groups).priced().rows, "advisor call");
  const clearsThinking = countCalls(groups, "clearingThinking") > 0;
  if (to === "off") {
    const reads = countCalls(groups, "read");
    return {
      kind: "disable_caching",
      title: "Turn advisor caching off",
      evidence: `${reads === 0 ? "None" : `Only ${count(reads)}`} of ${calls} read from the cache, so the dearer writes do not pay back.`,
      risk: clearsThinking
        ? `${KEEP_THINKING} That may save more than turning it off.`
        : "Look again if conversations start to make more calls.",
    };
  }
  const hits = count(countCalls(groups, to));
  if (!from || from === "off")
    return {
      kind: "enable_caching",
      title: `Turn on advisor caching with the ${to} TTL`,
      evidence: `${hits} of ${calls} would have read the previous call's prompt from the cache.`,
      risk: clearsThinking ? KEEP_THINKING : "Conversations with a single call cost a little more.",
    };
  return {
    kind: "change_ttl",
    title: `Change the advisor's cache TTL from ${from} to ${to}`,
    evidence: `Of ${calls}, ${hits} would hit at ${to}, against ${count(countCalls(groups, from))} at ${from}. A 1h write costs twice the input price, and a 5m write a quarter more than it.`,
    risk: "The saving holds while the time between calls stays as it is.",
  };
}

export const cacheAdvice: Rule = {
  type: "free_win",
  sources: ["api"],
  find(subject) {
    const to = bestCache(subject, "caching");
    if (!to) return undefined;
    const calls = subject.calls.filter(({ ran }) => ran.caching !== to);
    const [from, observations] = [usualValue(calls, "caching"), sumsOf(calls).priced().rows];
    const words = onAdvisorCache(calls, from, to);
    const switched = countCalls(subject.calls, "switched");
    return {
      ...words,
      ...(switched > 1 && {
        kind: "steady_caching",
        risk: `Caching was switched within a conversation ${count(switched)} times, and each switch loses the cache. Set it once, at the start.`,
      }),
      settings: { caching: to },
      from,
      observations,
      isUncertain:
        to !== "off" &&
        (countCalls(calls, "clearingThinking") > 0 || 2 * countCalls(calls, "assumedGaps") > observations),
    };
  },
};

const LEAST_LONE_REQUESTS = 100;
const BUSY_HOURS = 3;
/** The share of conversations that must be lone requests, and of those that must fall in the busy hours. */
const MOST = 0.9;

/** A job that nobody waits for sends requests that stand alone, at the same few hours on several days. */
const useBatches: Rule = {
  type: "free_win",
  isGuess: true,
  sources: ["api"],
  find({ loneRequestHours, conversations, passes }) {
    const lone = loneRequestHours.count();
    const busiest = [...loneRequestHours.counts.values()].sort((a, b) => b - a).slice(0, BUSY_HOURS);
    const inBusyHours = sumOf(busiest, Number) / lone;
    if (lone < Math.max(LEAST_LONE_REQUESTS, MOST * conversations) || inBusyHours < MOST || daysOf(passes).length < 3)
      return undefined;
    // Whoever pays for speed is waiting, and the clouds' own endpoints have no Message Batches.
    if (passes.every(({ ran }) => ran.batch) || sumsOf(passes).where((kind) => kind.fast || kind.region).rows > 0)
      return undefined;
    return {
      kind: "use_batches",
      title: "Send this job as Message Batches",
      evidence: `It looks unattended: ${counted(lone, "request")} each stood alone, and ${percent(inBusyHours)} of them came in the same ${counted(busiest.length, "hour")} of the day. A batch costs half.`,
      settings: { batch: true },
      from: false,
      observations: lone,
      isUncertain: true,
      risk: "A batch can take up to 24 hours, so this is only for work that nobody waits for.",
    };
  },
};

/** A changing prompt comes first, since it makes every TTL look useless. */
export const EXECUTOR_CACHE_RULES = [mendPrefix, executorCaching("executor_cache"), executorCaching("subagent_cache")];

/** Each free win is replayed on top of the sure ones before it. */
export const FREE_WINS = [...EXECUTOR_CACHE_RULES, cacheAdvice, useBatches];
