import { sumsOf, wasRefused } from "@/lib/analysis/replay";
import { groupBy, sumOf } from "@/lib/collections";
import { count, counted, modelName, percent } from "@/lib/format";
import { SOURCES } from "@/lib/usage/row";
import type { Rule } from "./step";

const URGENT_SHARE = 0.25;

/** A twentieth of the calls, and at least three. */
export const isCommon = (some: number, all: number) => some >= Math.max(3, all / 20);

const REMEDIES = new Map([
  [
    "too_many_requests",
    "Ask for a higher rate limit on the advisor's model in the Console, or run fewer conversations at once.",
  ],
  ["overloaded", "Move work that can wait to quieter hours or to Message Batches."],
  ["prompt_too_long", "Compact the conversation sooner, or choose an advisor with a larger context window."],
  ["execution_time_exceeded", "Set max_tokens on the advisor tool, so that advice ends sooner."],
  ["model_not_found", "Check the advisor's model id, and that your organisation has access to that model."],
]);

const ANY_REMEDY =
  "Check Anthropic's status page for those times. If the failures go on, try another advisor model, and send Anthropic's support a few response ids.";

function headingFor(code: string, name: string, share: string) {
  if (code === "too_many_requests") return { kind: "rate_limits", title: `Raise the rate limit for ${name}` };
  if (code === "overloaded") return { kind: "overloaded", title: `Plan for ${name} being overloaded` };
  return { kind: "failing_calls", title: `Find out why ${share} fail` };
}

/** One step for the commonest error, and for any other that is common by itself. */
export const failures: Rule = {
  type: "fault",
  sources: SOURCES,
  find({ calls: groups, id }) {
    const calls = sumsOf(groups);
    const failed = calls.where((kind) => kind.outcome === "failed" && !wasRefused(kind));
    if (!isCommon(failed.rows, calls.rows)) return undefined;
    return [...groupBy(failed.list(), (sum) => sum.rateClass.kind.errorCode ?? "")]
      .map(([code, own]) => ({ code, rows: sumOf(own, (sum) => sum.rows) }))
      .sort((a, b) => b.rows - a.rows)
      .filter(({ rows }, index) => index === 0 || isCommon(rows, calls.rows))
      .map(({ code, rows }) => {
        const share = `${count(rows)} of ${counted(calls.rows, "advisor call")}`;
        return {
          ...headingFor(code, id.advisor ? modelName(id.advisor) : "the advisor", share),
          evidence: `${share} (${percent(rows / calls.rows)}) got no advice, with ${code ? `the error ${code}` : "no error code"}. The requests themselves succeeded, so nothing else reports this.`,
          observations: calls.rows,
          calls: { outcome: "failed", error_code: code || undefined },
          isUrgent: failed.rows >= URGENT_SHARE * calls.rows,
          risk: "Calls that now fail would succeed, and be billed.",
          change: { where: "What to try", text: REMEDIES.get(code) ?? ANY_REMEDY },
        };
      });
  },
};
