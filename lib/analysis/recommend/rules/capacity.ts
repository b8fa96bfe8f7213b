import { countOf } from "@/lib/collections";
import { count, counted, modelName, percent } from "@/lib/format";
import type { Rule } from "../rule";

const MIN_FAILURES = 3;
const FAILED_SHARE = 0.05;

export const capacityFailures: Rule = {
  sources: ["api"],
  needsNoCalls: true,
  check({ calls, advisor, executor }) {
    const limited = countOf(calls, (call) => call.kind.errorCode === "too_many_requests");
    const overloaded = calls.filter((call) => call.kind.errorCode === "overloaded");
    const failures = limited + overloaded.length;
    if (failures < Math.max(MIN_FAILURES, FAILED_SHARE * calls.length)) return undefined;
    const name = modelName(advisor);
    const shared = {
      evidence: `${count(failures)} of ${counted(calls.length, "call")} (${percent(failures / calls.length)}) got no advice: ${count(limited)} rate-limited and ${count(overloaded.length)} overloaded. The requests themselves succeeded, so nothing else reports this.`,
      observations: calls.length,
      outcome: "failed",
    } as const;
    if (executor !== advisor && countOf(overloaded, (call) => Boolean(call.labels.priority)) > limited) {
      return {
        ...shared,
        kind: "priority_tier",
        title: `Extend Priority Tier to ${name}`,
        risk: "A commitment is a fixed cost. It is per model, so the executor's does not cover its advisor.",
        change: { where: "With Anthropic", text: `Add a Priority Tier commitment for ${advisor}.` },
      };
    }
    const isRateLimit = limited >= overloaded.length;
    return {
      ...shared,
      kind: isRateLimit ? "rate_limits" : "overloaded",
      title: isRateLimit ? `Raise the rate limit for ${name}` : `Plan for ${name} being overloaded`,
      risk: "Calls that now fail would succeed, and be billed.",
      change: isRateLimit
        ? {
            where: "The Console's limits",
            text: `Ask for a higher rate limit on ${advisor}, or run fewer conversations at once.`,
          }
        : {
            where: "Your traffic",
            text: `Move work that can wait to quieter hours or to Message Batches, or add Priority Tier for ${advisor}.`,
          },
    };
  },
};
