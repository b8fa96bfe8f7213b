import { ascending, countOf } from "@/lib/collections";
import type { Advice, Iteration, LogRecord } from "@/lib/usage/record";
import type { Evidence, Outcome } from "@/lib/usage/row";

export interface AdvisorCall {
  outcome: Outcome;
  evidence: Evidence | null;
  errorCode: string | null;
  cap: number | null;
  calledAt: number | null;
  waitMs: number | null;
  /** Absent for a failed, unanswered or unmetered call. */
  iteration: Iteration | undefined;
}

/** What other responses logged of a call that a paused turn split in two. */
export interface OtherHalves {
  returned: Set<string>;
  calledAt: Map<string, number>;
}

export function halvesIn(records: LogRecord[]): OtherHalves {
  const halves: OtherHalves = { returned: new Set(), calledAt: new Map() };
  const blocks = records.filter(({ advice }) => advice).flatMap(({ advice }) => advice as Advice[]);
  for (const { id, returned, called_at } of blocks) {
    if (returned) halves.returned.add(id);
    else if (called_at) halves.calledAt.set(id, Math.min(called_at, halves.calledAt.get(id) ?? called_at));
  }
  return halves;
}

/** Pairs a response's advisor blocks with its advisor iterations: the nth successful result has the nth iteration. */
export function advisorCallsOf(record: LogRecord, others: OtherHalves): AdvisorCall[] {
  const waiting = record.usage?.iterations.filter((iteration) => iteration.type === "advisor_message") ?? [];
  const calls: AdvisorCall[] = [];
  if (waiting.length === 0 && !record.advice && !record.consultation) return calls;
  const blocks = inLoggedOrder(record.advice ?? []);
  let withoutResult = waiting.length - countOf(blocks, (advice) => Boolean(advice.returned && !advice.error_code));
  for (const advice of blocks) {
    if (advice.returned) {
      const calledAt = advice.called ? advice.called_at : others.calledAt.get(advice.id);
      calls.push(judge(record, { ...advice, called_at: calledAt }, advice.error_code ? undefined : waiting.shift()));
    } else if (!others.returned.has(advice.id)) {
      // An iteration with no result shows that this call ran, and that only its result's line is missing.
      calls.push(judge(record, advice, withoutResult-- > 0 ? waiting.shift() : undefined));
    }
  }
  for (const iteration of waiting) calls.push(judge(record, undefined, iteration));
  if (record.consultation && calls.length === 0) calls.push(judge(record, undefined, undefined));
  return calls;
}

function inLoggedOrder(blocks: Advice[]): Advice[] {
  const timeOf = (advice: Advice) => advice.returned_at ?? advice.called_at ?? 0;
  const timed = blocks.every(timeOf);
  return blocks.toSorted(
    (a, b) => (timed ? timeOf(a) - timeOf(b) : 0) || a.position - b.position || ascending(a.id, b.id),
  );
}

function judge(record: LogRecord, advice: Advice | undefined, iteration: Iteration | undefined): AdvisorCall {
  const cap = record.advisor_options?.max_tokens ?? advice?.marker_cap ?? null;
  const evidence = truncationEvidence(advice, iteration, cap);
  const waitMs = advice?.returned_at && advice.called_at ? advice.returned_at - advice.called_at : 0;
  return {
    outcome: evidence ? "truncated" : outcomeOf(advice, iteration),
    evidence,
    errorCode: advice?.error_code ?? null,
    cap,
    calledAt: advice?.called_at ?? null,
    waitMs: waitMs > 0 ? waitMs : null,
    iteration,
  };
}

function truncationEvidence(advice: Advice | undefined, iteration: Iteration | undefined, cap: number | null) {
  if (advice?.error_code) return null;
  if (advice?.stop_reason) return advice.stop_reason === "max_tokens" ? "stop_reason" : null;
  if (advice?.marker_cap) return "marker";
  return iteration && cap && iteration.output >= cap ? "output_at_cap" : null;
}

function outcomeOf(advice: Advice | undefined, iteration: Iteration | undefined): Outcome {
  if (advice?.returned) return advice.error_code ? "failed" : "answered";
  return advice && !iteration ? "unanswered" : "unknown";
}
