import {
  Call,
  type Conversation,
  findOrAdd,
  Histogram,
  PUBLISHED,
  type Row,
  Sums,
  workloadFinder,
} from "@/lib/analysis/replay";
import { getOrCreate, ratio } from "@/lib/collections";
import { queryOptions, scopeOf } from "@/lib/query/query";
import { selectionOf } from "@/lib/query/selection";
import { average, usdOrNull } from "@/lib/usage/pricing/money";
import { replay } from "./replay";
import { defineReport } from "./report";

const LARGEST_BAR = 10;

/** Four digits keep the histogram of waits small, however many calls were timed. */
function roundedWait(ms: number): number {
  const step = 10 ** Math.max(0, Math.floor(Math.log10(Math.abs(ms) || 1)) - 3);
  return Math.round(ms / step) * step;
}

/** How some of the traffic uses the advisor. It takes rows a conversation at a time. */
class Pattern {
  readonly callsPerConversation = new Histogram();
  private readonly firstCallTurns = new Histogram();
  private readonly outputs = new Histogram();
  private readonly waits = new Histogram();
  private readonly sums = new Sums();
  private readonly conversations = { all: 0, offered: 0, offeredAndConsulted: 0 };
  private open: { conversation: Conversation; calls: number; isOffered: boolean } | undefined;

  add(row: Row) {
    if (this.open?.conversation !== row.conversation) this.closeConversation();
    this.open ??= { conversation: row.conversation, calls: 0, isOffered: false };
    this.open.isOffered ||= Boolean(row.labels.offered);
    this.sums.add(row);
    if (!(row instanceof Call)) return;
    this.open.calls++;
    if (!row.kind.tokenless) this.outputs.add(row.tokens.output);
    if (row.waitMs !== null) this.waits.add(roundedWait(row.waitMs));
  }

  private closeConversation() {
    if (!this.open) return;
    const { conversation, calls, isOffered } = this.open;
    this.open = undefined;
    if (isOffered || calls > 0) this.conversations.all++;
    if (isOffered) this.conversations.offered++;
    if (calls === 0) return;
    if (isOffered) this.conversations.offeredAndConsulted++;
    this.callsPerConversation.add(calls);
    this.firstCallTurns.add((conversation.calls[0] as Call).responseNumber);
  }

  figures() {
    this.closeConversation();
    const { conversations, callsPerConversation, outputs, waits, sums } = this;
    const costOf = (some: Sums) => (some.rows > 0 && some.priced().rows === 0 ? null : some.cost());
    const cost = costOf(sums);
    return {
      offered_conversations: conversations.offered,
      consult_rate: ratio(conversations.offeredAndConsulted, conversations.offered),
      consulting_conversations: callsPerConversation.count(),
      calls: callsPerConversation.total(),
      calls_per_conversation: ratio(callsPerConversation.total(), callsPerConversation.count()),
      median_first_call_turn: this.firstCallTurns.quantile(0.5),
      mean_output_tokens: ratio(outputs.total(), outputs.count()),
      p90_output_tokens: outputs.quantile(0.9),
      median_wait_ms: waits.quantile(0.5),
      timed_calls: waits.count(),
      cost_usd: usdOrNull(cost),
      advisor_usd: usdOrNull(costOf(sums.where((kind) => kind.outcome && kind.outcome !== "failed"))),
      per_conversation_usd: usdOrNull(cost === null ? null : average(cost, conversations.all)),
    };
  }
}

export const patterns = defineReport({
  summary: "How the advisor is used, by pair and by effort, beside Anthropic's published figures.",
  options: queryOptions,
  tables: ["by_pair", "by_effort", "calls_histogram"],
  thread: () => "replay",
  async run(ledger, query) {
    const workloadOf = workloadFinder(ledger.book);
    const total = new Pattern();
    const pairs: { executor: string | null; advisor: string | null; pattern: Pattern }[] = [];
    const efforts = new Map<string | null, Pattern>();
    function add(row: Row) {
      const { executor, advisor } = workloadOf(row);
      if (!advisor && !row.labels.offered && !row.kind.outcome) return;
      total.add(row);
      findOrAdd(
        pairs,
        (pair) => pair.executor === executor && pair.advisor === advisor,
        () => ({ executor, advisor, pattern: new Pattern() }),
      ).pattern.add(row);
      getOrCreate(efforts, row.labels.effort ?? null, () => new Pattern()).add(row);
    }
    await replay(
      ledger,
      await selectionOf(ledger, query),
      ({ calls, passes }) => [...calls, ...passes].forEach(add),
      "advised",
    );
    const isUsed = (row: { calls: number; offered_conversations: number }) => row.calls + row.offered_conversations > 0;
    const busiestFirst = (a: { calls: number }, b: { calls: number }) => b.calls - a.calls;
    return {
      ...scopeOf(query),
      total: total.figures(),
      published: {
        calls_per_conversation: PUBLISHED.callsPerTask,
        output_tokens: PUBLISHED.typicalOutput,
        late_first_call_turn: PUBLISHED.lateFirstCallTurn,
      },
      calls_histogram: Array.from({ length: LARGEST_BAR }, (_, index) => ({
        calls: index + 1,
        and_more: index + 1 === LARGEST_BAR,
        conversations: total.callsPerConversation.count((calls) => Math.min(calls, LARGEST_BAR) === index + 1),
      })),
      by_pair: pairs
        .map(({ executor, advisor, pattern }) => ({
          executor_model: executor,
          advisor_model: advisor,
          ...pattern.figures(),
        }))
        .filter(isUsed)
        .sort(busiestFirst),
      by_effort: ([...efforts.keys()].some(Boolean) ? [...efforts] : [])
        .map(([effort, pattern]) => ({ effort, ...pattern.figures() }))
        .filter(isUsed)
        .sort(busiestFirst),
    };
  },
});
