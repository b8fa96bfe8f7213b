import { capSavings, loggedCap } from "@/lib/analysis/simulate/cap";
import type { PricedCall } from "@/lib/analysis/simulate/conversation";
import { PUBLISHED } from "@/lib/analysis/simulate/published";
import { loggedCost, outputCost } from "@/lib/analysis/simulate/traffic";
import { countOf, groupBy, quantile, sumOf } from "@/lib/collections";
import { count, counted, dollars, percent } from "@/lib/format";
import { shareOf, times, usd } from "@/lib/usage/pricing/money";
import { changedTool, isWorthwhile, MIN_CALLS, type Rule } from "../rule";
import { SETTINGS } from "../workloads";

const LONG_SHARE = 0.25;
const TRUNCATED_SHARE = 0.05;
const MIN_TRUNCATED = 3;

const meanOutput = (calls: PricedCall[]) => sumOf(calls, (call) => call.tokens.output) / calls.length;
const isTruncated = (call: PricedCall) => call.kind.outcome === "truncated";

export const setCap: Rule = {
  sources: ["api"],
  check(workload) {
    const cap = PUBLISHED.suggestedCap;
    const calls = workload.stillUsing("max_tokens", workload.priced).filter((call) => !SETTINGS.max_tokens(call));
    // Without a request, a truncation is the only sign that a cap is set already.
    if (calls.length < MIN_CALLS || calls.some((call) => !call.labels.options && isTruncated(call))) return undefined;
    const { least, most, over } = capSavings(calls)(cap);
    if (over < LONG_SHARE * calls.length || !isWorthwhile(most, loggedCost(calls))) return undefined;
    return {
      kind: "set_cap",
      title: `Cap advice at ${count(cap)} tokens`,
      evidence: `${count(over)} of ${counted(calls.length, "uncapped call")} ran past ${count(cap)} tokens, and the mean is ${count(meanOutput(calls))}.`,
      observations: calls.length,
      saving: [least, most],
      risk: "The advisor has less room to think. Anthropic saw almost no truncation at this cap; watch the Advice page.",
      change: changedTool(workload, { max_tokens: cap }),
    };
  },
};

export const raiseCap: Rule = {
  sources: ["api"],
  check(workload) {
    const judged = workload.stillUsing("max_tokens", workload.priced).filter((call) => call.kind.outcome !== "unknown");
    for (const [setting, calls] of groupBy(judged, SETTINGS.max_tokens)) {
      const truncated = calls.filter(isTruncated);
      if (setting === null || calls.length < MIN_CALLS) continue;
      if (truncated.length < Math.max(MIN_TRUNCATED, TRUNCATED_SHARE * calls.length)) continue;
      const cap =
        setting ??
        (quantile(
          truncated.map((call) => loggedCap(call) as number),
          0.5,
        ) as number);
      const raised = Math.max(PUBLISHED.suggestedCap, 2 * cap);
      const { least, most } = capSavings(calls.filter((call) => (loggedCap(call) ?? raised) < raised))(raised);
      return {
        kind: "raise_cap",
        title: `Raise the cap from ${count(cap)} to ${count(raised)} tokens`,
        evidence: `${count(truncated.length)} of ${counted(calls.length, "call")} (${percent(truncated.length / calls.length)}) were cut off. They cost ${dollars(usd(loggedCost(truncated)))} and gave incomplete advice.`,
        observations: calls.length,
        outcome: "truncated",
        saving: [least, most],
        risk: "Advice gets longer and slower, since the advisor writes to fit its cap.",
        change: changedTool(workload, { max_tokens: raised }),
      };
    }
    return undefined;
  },
};

export const askForBrevity: Rule = {
  sources: ["api"],
  check(workload) {
    const calls = workload.stillUsing("max_tokens", workload.priced);
    const [, typicalMost] = PUBLISHED.typicalOutput;
    if (calls.length < MIN_CALLS || countOf(calls, (call) => call.tokens.output > typicalMost) * 2 <= calls.length)
      return undefined;
    const output = outputCost(calls);
    const [least, most] = PUBLISHED.brevityCut;
    if (!isWorthwhile(times(output, least), loggedCost(calls))) return undefined;
    return {
      kind: "ask_for_brevity",
      title: "Ask the advisor to be brief",
      evidence: `Advice averages ${count(meanOutput(calls))} tokens, above Anthropic's typical ${PUBLISHED.typicalOutput.map((tokens) => count(tokens)).join("–")}, and is ${percent(shareOf(output, loggedCost(calls)))} of the advisor's cost.`,
      observations: calls.length,
      saving: [times(output, least), times(output, most)],
      isUncertain: true,
      risk: "The range is Anthropic's older figure of 35–45% less output, not yours. The executor may call more often. Logs do not show whether your prompt asks this already.",
      change: {
        where: "A line in the user's message, which the advisor reads",
        text: "Advisor: give only the next steps and the main risk, in under 100 words.",
      },
    };
  },
};
