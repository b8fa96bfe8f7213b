import { allCalls } from "@/lib/analysis/simulate/call-group";
import { count, counted, modelName, percent } from "@/lib/format";
import type { Rule } from "../rule";

const MIN_FAILURES = 3;
const FAILED_SHARE = 0.05;

export const capacityFailures: Rule = {
  sources: ["api"],
  needsNoCalls: true,
  check({ sums, advisor }) {
    const calls = allCalls(sums.calls);
    const limited = calls.where((kind) => kind.errorCode === "too_many_requests").rows;
    const overloaded = calls.where((kind) => kind.errorCode === "overloaded").rows;
    const failures = limited + overloaded;
    if (failures < Math.max(MIN_FAILURES, FAILED_SHARE * calls.rows)) return undefined;
    const name = modelName(advisor);
    const shared = {
      evidence: `${count(failures)} of ${counted(calls.rows, "call")} (${percent(failures / calls.rows)}) got no advice: ${count(limited)} rate-limited and ${count(overloaded)} overloaded. The requests themselves succeeded, so nothing else reports this.`,
      observations: calls.rows,
      outcome: "failed",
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
            text: `Ask for a higher rate limit on ${advisor}, or run fewer conversations at once.`,
          }
        : {
            where: "Your traffic",
            text: "Move work that can wait to quieter hours or to Message Batches.",
          },
    };
  },
};
