import type { Practice, WorkloadId } from "@/lib/analysis/replay";
import {
  Call,
  type Conversation,
  findOrAdd,
  Histogram,
  PracticeCounts,
  PUBLISHED,
  practiceOf,
  type Row,
  Sums,
  wholeFilterOf,
  workloadFinder,
  workloadName,
} from "@/lib/analysis/replay";
import { isoTime } from "@/lib/calendar";
import { ascending, getOrCreate, memoized, ratio, sumOf } from "@/lib/collections";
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

/** The part of a conversation's time that went on waiting for advice. Undefined unless every answered call was timed. */
const waitShareOf = memoized(({ calls, passes }: Conversation) => {
  const metered = calls.filter((call) => !call.kind.tokenless);
  if (metered.length === 0 || metered.some((call) => call.waitMs === null)) return undefined;
  let [start, end] = [Infinity, 0];
  for (const { time, record } of passes) {
    if (time === null) return undefined;
    [start, end] = [Math.min(start, time), Math.max(end, time + (record.durationMs ?? 0))];
  }
  for (const { at, waitMs } of metered) end = Math.max(end, (at ?? 0) + (waitMs ?? 0));
  return end > start ? Math.min(1, sumOf(metered, ({ waitMs }) => waitMs ?? 0) / (end - start)) : undefined;
});

const MISSED_KEPT = 10;

/** The latest conversations that wrote, and did not consult both before and after. */
class Missed {
  readonly list: ReturnType<Missed["describe"]>[] = [];

  add({ firstWrite, before, after }: Practice, workload: WorkloadId) {
    const { list } = this;
    if ((before && after) || (firstWrite.time ?? 0) < (list[MISSED_KEPT - 1]?.at ?? 0)) return;
    list.push(this.describe({ firstWrite, before, after }, workload));
    list.sort((a, b) => b.at - a.at || ascending(a.conversation, b.conversation)).splice(MISSED_KEPT);
  }

  private describe({ firstWrite: { conversation, time, step }, before, after }: Practice, workload: WorkloadId) {
    return {
      at: time ?? 0,
      conversation: conversation.name,
      workload: workloadName(workload),
      first_write_step: step,
      calls: conversation.calls.length,
      consulted_before_first_write: before,
      consulted_after_last_write: after,
    };
  }
}

/** How some of the traffic uses the advisor. It takes rows a conversation at a time. */
class Pattern {
  readonly callsPerConversation = new Histogram();
  private readonly firstCallTurns = new Histogram();
  private readonly outputs = new Histogram();
  private readonly waits = new Histogram();
  /** In thousandths. */
  private readonly waitShares = new Histogram();
  private readonly practice = new PracticeCounts();
  private readonly sums = new Sums();
  private readonly conversations = { all: 0, offered: 0, offeredAndConsulted: 0 };
  private open: { conversation: Conversation; calls: number; isOffered: boolean } | undefined;

  constructor(private readonly practiceIn: (conversation: Conversation) => ReturnType<typeof practiceOf>) {}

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
    if (isOffered) this.practice.add(this.practiceIn(conversation));
    if (calls === 0) return;
    const waitShare = waitShareOf(conversation);
    if (waitShare !== undefined) this.waitShares.add(Math.round(1000 * waitShare));
    if (isOffered) this.conversations.offeredAndConsulted++;
    this.callsPerConversation.add(calls);
    this.firstCallTurns.add((conversation.calls[0] as Call).responseNumber);
  }

  figures() {
    this.closeConversation();
    const { conversations, callsPerConversation, outputs, waits, sums, practice } = this;
    const waitShare = this.waitShares.quantile(0.5);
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
      p95_wait_ms: waits.quantile(0.95),
      median_wait_share: waitShare === null ? null : waitShare / 1000,
      writing_conversations: practice.writing,
      consulted_before_first_write: practice.before,
      consulted_after_last_write: practice.after,
      consulted_neither: practice.neither,
      before_first_write_share: ratio(practice.before, practice.writing),
      after_last_write_share: ratio(practice.after, practice.writing),
      /** Conversations that called tools whose names are not logged, and so may have written. */
      unknown_conversations: practice.unknown,
    };
  }
}

export const patterns = defineReport({
  summary: "How and when the advisor is consulted, and how long that takes, beside Anthropic's published figures.",
  options: queryOptions,
  tables: ["by_pair", "by_effort", "calls_histogram", "by_workload", "missed"],
  thread: () => "replay",
  async run(ledger, query) {
    const workloadOf = workloadFinder(ledger.book);
    const writeTools = await ledger.settings.readWriteTools();
    const practiceIn = memoized((conversation: Conversation) => practiceOf(conversation, writeTools));
    const newPattern = () => new Pattern(practiceIn);
    const [total, missed] = [newPattern(), new Missed()];
    const workloads = new Map<WorkloadId, Pattern>();
    const pairs: { executor: string | null; advisor: string | null; pattern: Pattern }[] = [];
    const efforts = new Map<string | null, Pattern>();
    function add(row: Row) {
      const workload = workloadOf(row);
      const { executor, advisor } = workload;
      if (!advisor && !row.labels.offered && !row.kind.outcome) return;
      total.add(row);
      getOrCreate(workloads, workload, newPattern).add(row);
      findOrAdd(
        pairs,
        (pair) => pair.executor === executor && pair.advisor === advisor,
        () => ({ executor, advisor, pattern: newPattern() }),
      ).pattern.add(row);
      getOrCreate(efforts, row.labels.effort ?? null, newPattern).add(row);
    }
    await replay(
      ledger,
      await selectionOf(ledger, query),
      ({ conversation, calls, passes }) => {
        const rows = [...calls, ...passes];
        rows.forEach(add);
        const [offered, practice] = [rows.find((row) => row.labels.offered), practiceIn(conversation)];
        if (offered && typeof practice === "object") missed.add(practice, workloadOf(offered));
      },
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
      write_tools: writeTools,
      by_workload: [...workloads]
        .map(([id, pattern]) => ({
          workload: workloadName(id),
          filter: wholeFilterOf(id, [...workloads.keys()]),
          ...pattern.figures(),
        }))
        .filter(isUsed)
        .sort(
          (a, b) =>
            b.writing_conversations - a.writing_conversations ||
            busiestFirst(a, b) ||
            ascending(a.workload, b.workload),
        ),
      missed: missed.list.map(({ at, ...fields }) => ({ ...fields, first_write_at: isoTime(at || null) })),
      by_effort: ([...efforts.keys()].some(Boolean) ? [...efforts] : [])
        .map(([effort, pattern]) => ({ effort, ...pattern.figures() }))
        .filter(isUsed)
        .sort(busiestFirst),
    };
  },
});
