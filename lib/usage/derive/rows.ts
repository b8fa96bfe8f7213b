import { isEvent } from "@/lib/usage/copy";
import { isCloudId, isFastId, normalizeModelId, regionInId } from "@/lib/usage/pricing/model-id";
import type { ImportDefaults, Iteration, LogRecord } from "@/lib/usage/record";
import { type Labels, type Opening, type Role, type RowKind, SIZE_STEPS, type UsageRow } from "@/lib/usage/row";
import { noTokens, promptOf, type Tokens } from "@/lib/usage/tokens";
import { type AdvisorCall, advisorCallsOf, type OtherHalves } from "./advisor-calls";
import { type Merged, namesOf } from "./merged";
import type { Remainder } from "./runs";

const ROLE_BY_TYPE = new Map<string, Role>([
  ["message", "executor"],
  ["fallback_message", "executor"],
  ["advisor_message", "advisor"],
  ["compaction", "compaction"],
]);

const UNKNOWN_CATEGORY = "unknown";
/** A response's rows: its iterations in order, then the calls that have none. */
export function responseRows(merged: Merged, others: OtherHalves): UsageRow[] {
  const { record, defaults, time } = merged;
  const executor = executorOf(record, defaults);
  const calls = advisorCallsOf(record, others);
  const advisor = calls.find((call) => call.iteration?.model)?.iteration?.model ?? offeredModelOf(record);
  const labels = labelsOf(merged, executor, advisor);

  const rows = (record.usage?.iterations ?? []).map((iteration, index) => {
    const kind = classify(record, iteration, index, executor, advisor);
    const call = calls.find((candidate) => candidate.iteration === iteration);
    const otherAdvisor = call && kind.model !== advisor && kind.model;
    return rowOf(otherAdvisor ? { ...labels, advisor: otherAdvisor } : labels, kind, iteration, time, call);
  });
  for (const call of calls) {
    if (!call.iteration)
      rows.push(rowOf(labels, { role: "advisor", model: advisor ?? null, tokenless: true }, noTokens(), time, call));
  }
  for (let unseen = (record.usage?.advisor_calls ?? 0) - calls.length; unseen > 0; unseen--)
    rows.push(
      rowOf(labels, { role: "advisor", model: advisor ?? null, tokenless: true, outcome: "unknown" }, noTokens(), time),
    );
  if (record.unseen_attempts)
    rows.push(rowOf(labels, { role: "executor", model: null, tokenless: true }, noTokens(), time));
  return rows;
}

/** The row for what a client's own figure holds beyond a response's tokens, such as an advisor's cost. */
export function reportedRow({ labels, kind: { model, fast }, time }: UsageRow, nanodollars: number): UsageRow {
  const kind: RowKind = { role: "unattributed", model, fast, hidden: true, summed: true, reported: true };
  return rowOf(labels, kind, { ...noTokens(), nanodollars }, time);
}

/** Stores count rows, so a loss of 13 responses is three rows, which stand for 8, 4 and 1. That keeps the kinds few. */
export function lossRows({ record, time }: Merged): UsageRow[] {
  const bits = [...(record.lost ?? 0).toString(2)].reverse();
  return bits.flatMap((bit, power) =>
    bit === "1"
      ? rowOf(
          { source: "api" },
          { role: "unattributed", model: null, tokenless: true, lost: 2 ** power },
          noTokens(),
          time,
        )
      : [],
  );
}

/** The rows of what a run used beyond its responses. */
export function remainderRows(merged: Merged, { parts, mainModel }: Remainder): UsageRow[] {
  const labels = labelsOf(merged, mainModel, undefined);
  return parts.map(({ tokens, mayRepeat }) => {
    const kind = withModifiers(merged.record, {
      role: "unattributed",
      model: tokens.model ?? null,
      hidden: true,
      summed: true,
    });
    if (normalizeModelId(tokens.model ?? "") !== normalizeModelId(mainModel ?? "")) kind.fast = undefined;
    if (mayRepeat) kind.mayRepeat = mayRepeat;
    return rowOf(labels, kind, tokens, merged.time);
  });
}

/**
 * The flags for a response's first row: whether it is unfinished, and whether its counts lack the advisor. Dollars that
 * a client reported include the advisor, so a response with those lacks nothing.
 */
export function traitsOf(record: LogRecord): Omit<Opening, "parts"> {
  const lacksAdvisor = record.usage?.drops_advisor || (isEvent(record) && record.usage?.summed && !record.stop_reason);
  return {
    ...(record.stop_reason === null && { unfinished: true }),
    ...(lacksAdvisor && !record.reported_nanodollars && { dropsAdvisor: true }),
  };
}

/** Marks a record's first row. `counted` says which rows decide whether the record is unpriced. */
export function open(rows: UsageRow[], traits: Omit<Opening, "parts">, counted = rows) {
  const parts: Opening["parts"] = [];
  for (const { kind } of counted) {
    if (!kind.tokenless && !parts.some(([role, model]) => role === kind.role && model === kind.model))
      parts.push(kind.fast ? [kind.role, kind.model, true] : [kind.role, kind.model]);
  }
  if (rows[0]) rows[0].kind.opens = { parts, ...traits };
}

function rowOf(labels: Labels, kind: RowKind, tokens: Tokens, time: number | null, call?: AdvisorCall): UsageRow {
  if (call)
    Object.assign(kind, { outcome: call.outcome, errorCode: call.errorCode ?? undefined, cap: call.cap ?? undefined });
  return {
    labels,
    kind,
    tokens,
    time,
    evidence: call?.evidence ?? null,
    calledAt: call?.calledAt ?? null,
    waitMs: call?.waitMs ?? null,
  };
}

/** Claude Code's setting can be an alias such as "opus", which names no one model. */
const offeredModelOf = ({ advisor_model }: LogRecord) => (/\d/.test(advisor_model ?? "") ? advisor_model : undefined);

/** A stream opens under the model that was asked, while the response belongs to the one that took over. */
function executorOf(
  { fallbacks, usage, model, consultation }: LogRecord,
  defaults: ImportDefaults,
): string | undefined {
  const lastHop = usage?.final && fallbacks?.find((hop) => !fallbacks.some((next) => next.from === hop.to));
  return lastHop?.to ?? model ?? (consultation ? undefined : defaults.model);
}

function classify(record: LogRecord, iteration: Iteration, index: number, executor?: string, advisor?: string) {
  const role = ROLE_BY_TYPE.get(iteration.type) ?? "other";
  const iterations = record.usage?.iterations ?? [];
  const precedesFallback =
    role === "executor" && iterations.findLastIndex((later) => later.type === "fallback_message") > index;
  const inherited = role === "advisor" ? advisor : (precedesFallback && record.fallbacks?.[0]?.from) || executor;
  const model = (role === "compaction" ? (executor ?? iteration.model) : (iteration.model ?? inherited)) ?? null;
  const rowKind = withModifiers(record, { role: record.compacts && role === "executor" ? "compaction" : role, model });

  if (record.usage?.summed) rowKind.summed = true;
  else rowKind.promptOver = SIZE_STEPS.find((step) => promptOf(iteration) > step);
  const isReplaced = precedesFallback && isLastAttempt(iterations, index);
  if (isReplaced || (role !== "executor" && !record.consultation)) rowKind.hidden = true;
  if (iteration.output === 0 && isReplaced) rowKind.declined = fallbackCategory(record, model);
  if (iteration.output === 0 && record.stop_reason === "refusal" && index === iterations.length - 1) {
    rowKind.declined = record.refusal_category ?? UNKNOWN_CATEGORY;
  }
  return rowKind;
}

/** Whether the next executor pass ran on another model. */
function isLastAttempt(iterations: Iteration[], index: number): boolean {
  const attempt = iterations[index];
  const next = iterations.slice(index + 1).find((later) => ROLE_BY_TYPE.get(later.type) === "executor");
  if (attempt?.type === "message" && next?.type === "fallback_message") return true;
  return Boolean(attempt?.model && next?.model && attempt.model !== next.model);
}

function fallbackCategory({ fallbacks = [] }: LogRecord, model: string | null): string {
  const hop = fallbacks.find(({ from }) => normalizeModelId(from) === normalizeModelId(model ?? ""));
  return (hop ?? (fallbacks.length === 1 ? fallbacks[0] : undefined))?.category ?? UNKNOWN_CATEGORY;
}

function withModifiers(record: LogRecord, kind: RowKind): RowKind {
  if (record.service_tier === "batch") kind.batch = true;
  if (record.inference_geo === "us") kind.usOnly = true;
  if (record.speed === "fast" || isFastId(kind.model)) kind.fast = true;
  const region = regionInId(kind.model) ?? regionInId(record.model) ?? record.region;
  if (region) kind.region = region;
  if (region || /^msg_(?:bdrk|vrtx)_/.test(record.id) || isCloudId(kind.model) || isCloudId(record.model))
    kind.cloud = true;
  return kind;
}

function labelsOf(merged: Merged, executor: string | undefined, advisor: string | undefined): Labels {
  const { record } = merged;
  return {
    source: record.source ?? "api",
    subagent: record.thread ? true : undefined,
    executor,
    advisor,
    options: record.advisor_options,
    offered: record.advisor_model || record.advisor_options ? true : undefined,
    enforced: record.enforced,
    priority: record.service_tier === "priority" || undefined,
    thinking: record.thinking,
    clearThinking: record.clear_thinking,
    ...namesOf(merged),
  };
}
