import { ascending, groupBy, isSameData, sumOf } from "@/lib/collections";
import { LIMITS } from "@/lib/limits";
import { blankRecord } from "./blank-record";
import { isEvent, readerOf } from "./copy";
import { LOGGED_LABELS } from "./dimensions";
import type { Advice, Fallback, LogRecord, Tags, ToolCall, Usage } from "./record";
import { promptOf } from "./tokens";
import { HIDDEN_MCP_TOOL } from "./tools";

const SCALAR_FIELDS = [
  "source",
  "time",
  "request_id",
  "model",
  "conversation",
  "first_tool_id",
  "previous_id",
  ...LOGGED_LABELS,
  "stop_reason",
  "refusal_category",
  "service_tier",
  "inference_geo",
  "speed",
  "region",
  "unseen_attempts",
  "advisor_model",
  "thinking",
  "clear_thinking",
  "consultation",
  "compacts",
  "in_loop",
  "enforced",
  "limit",
  "duration_ms",
  "lost",
  "session_key",
  "reported_nanodollars",
  "cache_miss_reason",
  "reader",
] as const;

/** Merges every logged copy of one record. The result does not depend on their order or repetition. */
export function mergeRecords(copies: [LogRecord, ...LogRecord[]]): LogRecord {
  if (copies.length === 1) return copies[0];
  const reader = readerOf(copies[0]);
  if (copies.every((copy) => readerOf(copy) === reader)) return mergeEquals(copies);
  return [...groupBy(copies, readerOf)]
    .sort(([a], [b]) => a - b)
    .map(([, same]) => mergeEquals(same))
    .reduce(replaceOlder);
}

/** A newer reader's word replaces an older one's. What only the older copy has came from a fuller log, and stays. */
function replaceOlder(older: LogRecord, newer: LogRecord): LogRecord {
  const both = mergeEquals([older, newer]);
  const isOnlyASum = isEvent(newer) && newer.usage?.summed && older.usage?.final && !older.usage.summed;
  const isAsFull = newer.usage && !isOnlyASum && (!older.usage || fullnessOf(newer.usage) >= fullnessOf(older.usage));
  const { service_tier, inference_geo, speed, usage } = isAsFull ? newer : both;
  return {
    ...both,
    ...Object.fromEntries(Object.entries(newer).filter(([, value]) => value != null)),
    ...{ service_tier, inference_geo, speed, usage },
    // A log of part of a response, such as a fork's copy, does not outrank the rest for being read later.
    kind: both.kind,
    time: both.time,
    tools: both.tools,
    conversation: both.conversation,
    thread: both.thread,
    advice: both.advice,
    tags: both.tags && { ...both.tags, ...newer.tags },
  };
}

function mergeEquals(copies: [LogRecord, ...LogRecord[]]): LogRecord {
  if (copies.length === 1) return copies[0];
  const main = copies.filter((copy) => !copy.thread && copy.kind !== "tool_result");
  const merged = blankRecord(smallest(copies, "kind") ?? copies[0].kind, copies[0].id);
  for (const field of SCALAR_FIELDS) {
    const value = smallest(main, field) ?? (main.length < copies.length ? smallest(copies, field) : undefined);
    if (value !== undefined) (merged as Record<string, unknown>)[field] = value;
  }
  // An event or a span has the final usage, though it may not say why the response ended.
  const isUnfinished = copies.some((copy) => copy.stop_reason === null) && !copies.some((copy) => copy.usage?.final);
  if (!merged.stop_reason && isUnfinished) merged.stop_reason = null;
  // A plain API log says nothing of threads, so only a source that has them can claim the main one.
  if (!main.some((copy) => copy.source)) merged.thread = smallest(copies, "thread");
  merged.usage = present(copies, "usage")?.reduce(fullerUsage);
  merged.advisor_options = present(copies, "advisor_options")?.reduce(smallerAsJson);
  merged.tags = present(copies, "tags") && { ...uniteTags(copies), ...uniteTags(main) };
  merged.tool_calls = present(copies, "tool_calls")?.reduce(longerAsJson);
  merged.tools = unite(present(copies, "tools"), ([call]) => call, mergeCall)?.slice(0, LIMITS.iterations);
  if (merged.skill) merged.skill = present(copies, "skill")?.reduce(plainerName);
  if (merged.agent_type) merged.agent_type = present(copies, "agent_type")?.reduce(plainerName);
  merged.run = present(copies, "run")?.reduce(longerAsJson);
  merged.former_ids = unite(present(copies, "former_ids"), String, ([id]) => id);
  merged.launches = unite(present(copies, "launches"), String, ([id]) => id);
  if (copies.every((copy) => copy.unmatchable)) merged.unmatchable = true;
  merged.advice = unite(present(copies, "advice"), (advice) => advice.id, mergeAdvice);
  merged.fallbacks = unite(present(copies, "fallbacks"), (fallback) => fallback.from, mergeFallback);
  merged.run_responses = unite(present(copies, "run_responses"), String, ([id]) => id);
  return merged;
}

function smallest<Item, Field extends keyof Item>(items: Item[], field: Field): NonNullable<Item[Field]> | undefined {
  let least: NonNullable<Item[Field]> | undefined;
  for (const item of items) {
    const value = item[field];
    if (value != null && (least === undefined || value < least)) least = value;
  }
  return least;
}

function present<Field extends keyof LogRecord>(copies: LogRecord[], field: Field) {
  let values: NonNullable<LogRecord[Field]>[] | undefined;
  for (const copy of copies) {
    const value = copy[field];
    if (value == null) continue;
    values ??= [];
    values.push(value);
  }
  return values;
}

function unite<Item>(
  lists: Item[][] | undefined,
  keyOf: (item: Item) => string,
  merge: (same: [Item, ...Item[]]) => Item,
) {
  if (!lists) return undefined;
  return [...groupBy(lists.flat(), keyOf)].sort(([a], [b]) => ascending(a, b)).map(([, same]) => merge(same));
}

const smallerAsJson = <Value>(a: Value, b: Value) =>
  isSameData(a, b) || JSON.stringify(a) <= JSON.stringify(b) ? a : b;

function longerAsJson<Value>(a: Value, b: Value): Value {
  const lead = JSON.stringify(a).length - JSON.stringify(b).length;
  return lead === 0 ? smallerAsJson(a, b) : lead > 0 ? a : b;
}

/** Iterations count for most, then a stop reason, and then being Anthropic's own counts. */
const fullnessOf = (usage: Usage) => (usage.itemised ? 4 : 0) + (usage.final ? 2 : 0) + (usage.drops_advisor ? 0 : 1);

export const showsCache = ({ iterations }: Usage) => iterations.some((pass) => promptOf(pass) > pass.input);

function fullerUsage(a: Usage, b: Usage): Usage {
  const lead =
    fullnessOf(a) - fullnessOf(b) ||
    // Of two spans for one response, one may have no cache counts at all.
    (a.drops_advisor ? Number(showsCache(a)) - Number(showsCache(b)) : 0) ||
    sumOf(a.iterations, (pass) => pass.output) - sumOf(b.iterations, (pass) => pass.output) ||
    sumOf(a.iterations, promptOf) - sumOf(b.iterations, promptOf) ||
    sumOf(a.iterations, (pass) => pass.searches) - sumOf(b.iterations, (pass) => pass.searches) ||
    // An event has the same counts as its transcript, but neither the prompt's size nor the life of its writes.
    Number(!a.summed) - Number(!b.summed);
  return lead === 0 ? smallerAsJson(a, b) : lead > 0 ? a : b;
}

function uniteTags(holders: { tags?: Tags }[]): Tags {
  const entries = holders.flatMap((holder) => Object.entries(holder.tags ?? {}));
  // The last entry of a key wins, so the smallest value goes last.
  return Object.fromEntries(entries.sort((a, b) => ascending(a[0], b[0]) || ascending(b[1], a[1])));
}

/** What Claude Code's events say in place of a user's own name for a tool, skill or agent. */
const HIDDEN_NAMES = [HIDDEN_MCP_TOOL, "custom", "third-party"];

const plainerName = (a: string, b: string) =>
  (Number(HIDDEN_NAMES.includes(a)) - Number(HIDDEN_NAMES.includes(b)) || ascending(a, b)) <= 0 ? a : b;

const mergeCall = (same: [ToolCall, ...ToolCall[]]): ToolCall => [
  same[0][0],
  same.map(([, name]) => name).reduce(plainerName),
];

function mergeAdvice(same: [Advice, ...Advice[]]): Advice {
  return {
    id: same[0].id,
    // A log that missed earlier calls can only undercount.
    position: same.reduce((last, advice) => Math.max(last, advice.position), 0),
    called: smallest(same, "called"),
    called_at: smallest(same, "called_at"),
    returned: smallest(same, "returned"),
    returned_at: smallest(same, "returned_at"),
    stop_reason: smallest(same, "stop_reason"),
    error_code: smallest(same, "error_code"),
    marker_cap: smallest(same, "marker_cap"),
  };
}

function mergeFallback(same: [Fallback, ...Fallback[]]): Fallback {
  return { from: same[0].from, to: smallest(same, "to"), category: smallest(same, "category") };
}
