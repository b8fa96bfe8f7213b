import { ascending } from "@/lib/collections";
import { isRegionalId, normalizeModelId } from "@/lib/usage/pricing/model-id";
import type { Iteration, LogRecord } from "@/lib/usage/record";
import { type Labels, type Role, type RowKind, SIZE_STEPS, type UsageRow } from "@/lib/usage/row";
import { noTokens, promptOf } from "@/lib/usage/tokens";
import { type AdvisorCall, advisorCallsOf, type OtherHalves } from "./advisor-calls";

const ROLE_BY_TYPE = new Map<string, Role>([
  ["message", "executor"],
  ["fallback_message", "executor"],
  ["advisor_message", "advisor"],
  ["compaction", "compaction"],
]);

const UNKNOWN_CATEGORY = "unknown";

/** A response's lines: its iterations in order, then the advisor calls that have none. */
export function responseRows(record: LogRecord, others: OtherHalves): UsageRow[] {
  const iterations = record.usage?.iterations ?? [];
  const executor = executorOf(record);
  const calls = advisorCallsOf(record, others);
  const advisor = calls.find((call) => call.iteration?.model)?.iteration?.model ?? offeredModelOf(record);
  const classes = iterations.map((iteration, index) => classify(record, iteration, index, executor, advisor));
  const labels = labelsOf(record, executor, advisor, classes);

  const rows = iterations.map((iteration, index) => {
    const rowKind = classes[index] as RowKind;
    const call = calls.find((candidate) => candidate.iteration === iteration);
    const hasOtherAdvisor = call && rowKind.model && rowKind.model !== advisor;
    return rowOf(hasOtherAdvisor ? { ...labels, advisor: rowKind.model ?? advisor } : labels, rowKind, iteration, call);
  });
  for (const call of calls) {
    if (call.iteration) continue;
    rows.push(rowOf(labels, { role: "advisor", model: advisor ?? null, tokenless: true }, noTokens(), call));
  }
  return rows;
}

/** The lines of what a run used beyond its responses. */
export function remainderRows(run: LogRecord, remainders: Iteration[]): UsageRow[] {
  const labels = labelsOf(run, run.model, undefined, []);
  return remainders.map((remainder) => {
    const rowKind = withModifiers(run, { role: "unattributed", model: remainder.model ?? null, hidden: true });
    const isMainModel = normalizeModelId(remainder.model ?? "") === normalizeModelId(run.model ?? "");
    if (!isMainModel) rowKind.fast = undefined;
    return rowOf(labels, rowKind, remainder, undefined);
  });
}

function rowOf(labels: Labels, rowKind: RowKind, tokens: UsageRow["tokens"], call: AdvisorCall | undefined): UsageRow {
  return {
    labels,
    kind: call
      ? { ...rowKind, outcome: call.outcome, errorCode: call.errorCode ?? undefined, cap: call.cap ?? undefined }
      : rowKind,
    tokens,
    evidence: call?.evidence ?? null,
    calledAt: call?.calledAt ?? null,
    waitMs: call?.waitMs ?? null,
  };
}

/** Claude Code's setting can be an alias such as "opus", which names no one model. */
const offeredModelOf = ({ advisor_model }: LogRecord) => (/\d/.test(advisor_model ?? "") ? advisor_model : undefined);

/** A stream opens under the model that was asked, while the response belongs to the one that took over. */
function executorOf({ fallbacks, usage, model, given, consultation }: LogRecord): string | undefined {
  const lastHop = usage?.final && fallbacks?.find((hop) => !fallbacks.some((next) => next.from === hop.to));
  return lastHop?.to ?? model ?? (consultation ? undefined : given?.model);
}

function classify(record: LogRecord, iteration: Iteration, index: number, executor?: string, advisor?: string) {
  const role = ROLE_BY_TYPE.get(iteration.type) ?? "other";
  const iterations = record.usage?.iterations ?? [];
  const precedesFallback =
    role === "executor" && iterations.findLastIndex((later) => later.type === "fallback_message") > index;
  const inherited = role === "advisor" ? advisor : (precedesFallback && record.fallbacks?.[0]?.from) || executor;
  const model = (role === "compaction" ? (executor ?? iteration.model) : (iteration.model ?? inherited)) ?? null;
  const rowKind = withModifiers(record, { role, model });

  if (!record.usage?.summed) rowKind.promptOver = SIZE_STEPS.find((step) => promptOf(iteration) > step);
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

function withModifiers(record: LogRecord, rowKind: RowKind): RowKind {
  if (record.service_tier === "batch") rowKind.batch = true;
  if (record.inference_geo === "us") rowKind.usOnly = true;
  if (record.speed === "fast") rowKind.fast = true;
  if (isRegionalId(rowKind.model) || isRegionalId(record.model)) rowKind.regional = true;
  return rowKind;
}

function labelsOf(
  record: LogRecord,
  executor: string | undefined,
  advisor: string | undefined,
  classes: RowKind[],
): Labels {
  const parts: Labels["parts"] = [];
  for (const { role, model } of classes) {
    if (!parts.some((part) => part[0] === role && part[1] === model)) parts.push([role, model]);
  }
  return {
    source: record.source ?? "api",
    project: record.project,
    branch: record.branch,
    subagent: record.thread ? true : undefined,
    tags: tagsOf(record),
    executor,
    advisor,
    options: record.advisor_options,
    offered: record.advisor_model || record.advisor_options ? true : undefined,
    effort: record.effort,
    priority: record.service_tier === "priority" || undefined,
    thinking: record.thinking,
    clearThinking: record.clear_thinking,
    parts,
  };
}

function tagsOf({ tags, given }: LogRecord) {
  if (!tags && !given?.tags) return undefined;
  const entries = Object.entries({ ...given?.tags, ...tags }).sort(([a], [b]) => ascending(a, b));
  return entries.length ? Object.fromEntries(entries) : undefined;
}
