import { allCalls } from "@/lib/analysis/simulate/call-group";
import { groupBy, sumOf } from "@/lib/collections";
import { count, counted, modelName, percent } from "@/lib/format";
import { SOURCES } from "@/lib/usage/row";
import type { Rule } from "../rule";

const MIN_FAILURES = 3;
const FAILED_SHARE = 0.05;
const URGENT_SHARE = 0.25;

export const capacityFailures: Rule = {
  type: "fault",
  sources: [...SOURCES],
  check({ calls: basis, advisor }) {
    const calls = allCalls(basis.calls);
    const limited = calls.where((kind) => kind.errorCode === "too_many_requests").rows;
    const overloaded = calls.where((kind) => kind.errorCode === "overloaded").rows;
    const failures = limited + overloaded;
    if (failures < Math.max(MIN_FAILURES, FAILED_SHARE * calls.rows)) return undefined;
    const name = advisor ? modelName(advisor) : "the advisor";
    const shared = {
      evidence: `${count(failures)} of ${counted(calls.rows, "call")} (${percent(failures / calls.rows)}) got no advice: ${count(limited)} rate-limited and ${count(overloaded)} overloaded. The requests themselves succeeded, so nothing else reports this.`,
      observations: calls.rows,
      isUrgent: failures >= URGENT_SHARE * calls.rows,
      outcome: "failed",
      basis,
    } as const;
    const isRateLimit = limited >= overloaded;
    return {
      ...shared,
      kind: isRateLimit ? "rate_limits" : "overloaded",
      title: isRateLimit ? `Raise the rate limit for ${name}` : `Plan for ${name} being overloaded`,
      risk: "Calls that now fail would succeed, and be billed.",
      change: isRateLimit
        ? {
            where: "The Console's limits",
            text: `Ask for a higher rate limit on ${advisor ?? "the advisor's model"}, or run fewer conversations at once.`,
          }
        : {
            where: "Your traffic",
            text: "Move work that can wait to quieter hours or to Message Batches.",
          },
    };
  },
};

/** These have rules of their own. */
const EXPLAINED = ["too_many_requests", "overloaded", "max_uses_exceeded"];

const REMEDIES = new Map([
  ["prompt_too_long", "Compact the conversation sooner, or choose an advisor with a larger context window."],
  ["execution_time_exceeded", "Set max_tokens on the advisor tool, so that advice ends sooner."],
  ["model_not_found", "Check the advisor's model id, and that your organisation has access to that model."],
]);

export const otherFailures: Rule = {
  type: "fault",
  sources: [...SOURCES],
  check({ calls: basis }) {
    const calls = allCalls(basis.calls);
    const failed = calls.where((kind) => kind.outcome === "failed" && !EXPLAINED.includes(kind.errorCode ?? ""));
    if (failed.rows < Math.max(MIN_FAILURES, FAILED_SHARE * calls.rows)) return undefined;
    const codes = [...groupBy(failed.list(), (sum) => sum.tariff.kind.errorCode ?? "with no code")]
      .map(([code, own]) => ({ code, calls: sumOf(own, (sum) => sum.rows) }))
      .sort((a, b) => b.calls - a.calls);
    return {
      kind: "failing_calls",
      title: `Find out why ${count(failed.rows)} of ${counted(calls.rows, "advisor call")} fail`,
      evidence: `${percent(failed.rows / calls.rows)} of calls got no advice: ${codes.map((one) => `${count(one.calls)} ${one.code}`).join(", ")}. The requests themselves succeeded, so nothing else reports this.`,
      observations: calls.rows,
      outcome: "failed",
      basis,
      isUrgent: failed.rows >= URGENT_SHARE * calls.rows,
      risk: "Calls that now fail would succeed, and be billed.",
      change: {
        where: "What to try",
        text:
          REMEDIES.get(codes[0]?.code ?? "") ??
          "Check Anthropic's status page for those times. If the failures go on, try another advisor model, and send Anthropic's support a few response ids.",
      },
    };
  },
};
