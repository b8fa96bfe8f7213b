import type { Call, Pass } from "@/lib/analysis/simulate/conversation";
import { PUBLISHED } from "@/lib/analysis/simulate/published";
import { workloadFinder } from "@/lib/analysis/simulate/workload";
import { groupBy, quantile, ratio, sumOf } from "@/lib/collections";
import { queryOptions, scopeOf } from "@/lib/query/query";
import { loadTraffic } from "./replay";
import { defineReport } from "./report";

const LARGEST_BAR = 10;

const isCall = (row: Call | Pass): row is Call => "turn" in row;

function patternOf(rows: (Call | Pass)[]) {
  const calls = rows.filter(isCall);
  const consulting = groupBy(calls, (call) => call.conversation);
  const offered = [...new Set(rows.filter((row) => row.labels.offered).map((row) => row.conversation))];
  const outputs = calls.filter((call) => !call.kind.tokenless).map((call) => call.tokens.output);
  const waits = calls.flatMap((call) => call.waitMs ?? []);
  return {
    offered_conversations: offered.length,
    consult_rate: ratio(
      sumOf(offered, (conversation) => Number(consulting.has(conversation))),
      offered.length,
    ),
    consulting_conversations: consulting.size,
    calls: calls.length,
    calls_per_conversation: ratio(calls.length, consulting.size),
    median_first_call_turn: quantile(
      [...consulting.keys()].map((conversation) => (conversation.calls[0] as Call).responseNumber),
      0.5,
    ),
    mean_output_tokens: ratio(sumOf(outputs, Number), outputs.length),
    p90_output_tokens: quantile(outputs, 0.9),
    median_wait_ms: quantile(waits, 0.5),
    timed_calls: waits.length,
  };
}

export const patterns = defineReport({
  summary: "How the advisor is used, by pair and by effort, beside Anthropic's published figures.",
  options: queryOptions,
  tables: ["by_pair", "by_effort", "calls_histogram"],
  thread: () => "replay",
  async run(ledger, query) {
    const { calls, passes, book } = await loadTraffic(ledger, query);
    const workloadOf = workloadFinder(book);
    const rows = [...calls, ...passes.filter((pass) => pass.labels.offered)];
    const byWorkload = [...groupBy(rows, workloadOf)];
    const byPair = groupBy(byWorkload, ([{ executor, advisor }]) => JSON.stringify([executor, advisor]));
    const sizes = groupBy(groupBy(calls, (call) => call.conversation).values(), (own) =>
      Math.min(own.length, LARGEST_BAR),
    );
    const busiestFirst = (a: { calls: number }, b: { calls: number }) => b.calls - a.calls;
    return {
      ...scopeOf(query),
      total: patternOf(rows),
      published: {
        calls_per_conversation: PUBLISHED.callsPerTask,
        output_tokens: PUBLISHED.typicalOutput,
        late_first_call_turn: PUBLISHED.lateFirstCallTurn,
      },
      calls_histogram: Array.from({ length: LARGEST_BAR }, (_, index) => ({
        calls: index + 1,
        and_more: index + 1 === LARGEST_BAR,
        conversations: sizes.get(index + 1)?.length ?? 0,
      })),
      by_pair: [...byPair.values()]
        .map((same) => ({
          executor_model: same[0][0].executor,
          advisor_model: same[0][0].advisor,
          ...patternOf(same.flatMap(([, own]) => own)),
        }))
        .sort(busiestFirst),
      by_effort: [
        ...groupBy(
          rows.filter((row) => row.labels.effort),
          (row) => row.labels.effort as string,
        ),
      ]
        .map(([effort, own]) => ({ effort, ...patternOf(own) }))
        .sort(busiestFirst),
    };
  },
});
