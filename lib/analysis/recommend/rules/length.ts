import { type CallGroup, pricedCalls } from "@/lib/analysis/simulate/call-group";
import { capSaving, outputsOf } from "@/lib/analysis/simulate/cap";
import { PUBLISHED } from "@/lib/analysis/simulate/published";
import type { Sums } from "@/lib/analysis/simulate/sums";
import { groupBy } from "@/lib/collections";
import { count, counted, percent } from "@/lib/format";
import { shareOf, times } from "@/lib/usage/pricing/money";
import type { RowKind } from "@/lib/usage/row";
import { changedTool, isWorthwhile, MIN_CALLS, type Rule } from "../rule";

const LONG_SHARE = 0.25;
const TRUNCATED_SHARE = 0.05;
const MIN_TRUNCATED = 3;

const meanOutput = (calls: Sums) => calls.tokens().output / calls.rows;
const isTruncated = (kind: RowKind) => kind.outcome === "truncated";

/** Without a request, a truncation is the only sign that a cap is set. */
const showsUnloggedCap = ({ settings, sums }: CallGroup) =>
  settings.max_tokens === undefined && sums.where(isTruncated).rows > 0;

export const setCap: Rule = {
  type: "trade_off",
  sources: ["api"],
  needs: "calls",
  check(workload) {
    const cap = PUBLISHED.suggestedCap;
    const groups = workload.calls.calls.filter((group) => !group.settings.max_tokens);
    const calls = pricedCalls(groups);
    if (calls.rows < MIN_CALLS || groups.some(showsUnloggedCap)) return undefined;
    const basis = workload.calls.only({ calls: groups });
    const { least, most, over } = capSaving(basis, cap);
    if (over < LONG_SHARE * calls.rows || !isWorthwhile(most, basis.callCost())) return undefined;
    return {
      kind: "set_cap",
      setting: { name: "max_tokens", from: null, to: cap },
      basis,
      simulator: ["cap", { max_tokens: cap }],
      title: `Cap advice at ${count(cap)} tokens`,
      evidence: `${count(over)} of ${counted(calls.rows, "uncapped call")} ran past ${count(cap)} tokens, and the mean is ${count(meanOutput(calls))}.`,
      observations: calls.rows,
      saving: [least, most],
      risk: "The advisor has less room to think. Anthropic saw almost no truncation at this cap; watch the Advice page.",
      change: changedTool(workload, { max_tokens: cap }),
    };
  },
};

export const raiseCap: Rule = {
  type: "trade_off",
  sources: ["api"],
  needs: "calls",
  check(workload) {
    for (const [setting, groups] of groupBy(workload.calls.calls, (group) => group.settings.max_tokens)) {
      const calls = pricedCalls(groups).where((kind) => kind.outcome !== "unknown");
      const truncated = calls.where(isTruncated);
      if (setting === null || calls.rows < MIN_CALLS) continue;
      if (truncated.rows < Math.max(MIN_TRUNCATED, TRUNCATED_SHARE * calls.rows)) continue;
      const [commonest] = truncated.list().sort((a, b) => b.rows - a.rows);
      const cap = setting ?? commonest?.tariff.kind.cap ?? (outputsOf(groups, isTruncated).quantile(0.5) as number);
      const raised = Math.max(PUBLISHED.suggestedCap, 2 * cap);
      const basis = workload.calls.only({ calls: groups });
      const { least, most } = capSaving(basis, raised);
      return {
        kind: "raise_cap",
        setting: { name: "max_tokens", from: cap, to: raised },
        basis,
        simulator: ["cap", { max_tokens: raised }],
        title: `Raise the cap from ${count(cap)} to ${count(raised)} tokens`,
        evidence: `${count(truncated.rows)} of ${counted(calls.rows, "call")} (${percent(truncated.rows / calls.rows)}) were cut off, and gave incomplete advice.`,
        observations: calls.rows,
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
  type: "trade_off",
  sources: ["api"],
  needs: "calls",
  check(workload) {
    const groups = workload.calls.calls;
    const calls = pricedCalls(groups);
    const [, typicalMost] = PUBLISHED.typicalOutput;
    if (calls.rows < MIN_CALLS || outputsOf(groups).count((output) => output > typicalMost) * 2 <= calls.rows)
      return undefined;
    const output = calls.outputCost(workload.calls.callPricing());
    const [least, most] = PUBLISHED.brevityCut;
    if (!isWorthwhile(times(output, least), workload.calls.callCost())) return undefined;
    return {
      kind: "ask_for_brevity",
      basis: workload.calls,
      title: "Ask the advisor to be brief",
      evidence: `Advice averages ${count(meanOutput(calls))} tokens, above Anthropic's typical ${PUBLISHED.typicalOutput.map((tokens) => count(tokens)).join("–")}, and is ${percent(shareOf(output, workload.calls.callCost()))} of the advisor's cost.`,
      observations: calls.rows,
      saving: [times(output, least), times(output, most)],
      risk: "The range is Anthropic's older figure of 35–45% less output, not yours. The executor may call more often. Logs do not show whether your prompt asks this already.",
      change: {
        where: "A line in the user's message, which the advisor reads",
        text: "Advisor: give only the next steps and the main risk, in under 100 words.",
      },
    };
  },
};
