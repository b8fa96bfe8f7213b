import { ascending, groupBy, isSameData, sumOf } from "@/lib/collections";
import type { Advice, Fallback, ImportDefaults, LogRecord, Tags, Usage } from "./record";
import { promptOf } from "./tokens";

const SCALAR_FIELDS = [
  "source",
  "time",
  "request_id",
  "model",
  "conversation",
  "first_tool_id",
  "project",
  "branch",
  "effort",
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
] as const;

/** Copies with the same standing can be merged early and still give what one merge of every copy would. */
export const standingOf = (record: LogRecord) => `${record.thread ? "subagent" : "main"} ${record.source}`;

/** Merges every logged copy of one record. The result does not depend on their order or repetition. */
export function mergeRecords(copies: [LogRecord, ...LogRecord[]]): LogRecord {
  if (copies.length === 1) return copies[0];
  const main = copies.filter((copy) => !copy.thread);
  const merged: LogRecord = { kind: smallest(copies, "kind") ?? copies[0].kind, id: copies[0].id };
  for (const field of SCALAR_FIELDS) {
    const value = smallest(main, field) ?? smallest(copies, field);
    if (value !== undefined) (merged as Record<string, unknown>)[field] = value;
  }
  if (!merged.stop_reason && copies.some((copy) => copy.stop_reason === null)) merged.stop_reason = null;
  // A plain API log says nothing of threads, so only a source that has them can claim the main one.
  if (!main.some((copy) => copy.source)) merged.thread = smallest(copies, "thread");
  merged.usage = present(copies, "usage")?.reduce(fullerUsage);
  merged.advisor_options = present(copies, "advisor_options")?.reduce(smallerAsJson);
  merged.tags = present(copies, "tags") && { ...uniteTags(copies), ...uniteTags(main) };
  merged.given = mergeGiven(present(copies, "given"));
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

function fullerUsage(a: Usage, b: Usage): Usage {
  const lead =
    Number(a.itemised ?? false) - Number(b.itemised ?? false) ||
    Number(a.final ?? false) - Number(b.final ?? false) ||
    sumOf(a.iterations, (pass) => pass.output) - sumOf(b.iterations, (pass) => pass.output) ||
    sumOf(a.iterations, promptOf) - sumOf(b.iterations, promptOf) ||
    sumOf(a.iterations, (pass) => pass.searches) - sumOf(b.iterations, (pass) => pass.searches);
  return lead === 0 ? smallerAsJson(a, b) : lead > 0 ? a : b;
}

function uniteTags(holders: { tags?: Tags }[]): Tags {
  const entries = holders.flatMap((holder) => Object.entries(holder.tags ?? {}));
  // The last entry of a key wins, so the smallest value goes last.
  return Object.fromEntries(entries.sort((a, b) => ascending(a[0], b[0]) || ascending(b[1], a[1])));
}

function mergeGiven(givens: ImportDefaults[] | undefined): ImportDefaults | undefined {
  return (
    givens && {
      time: smallest(givens, "time"),
      model: smallest(givens, "model"),
      conversation: smallest(givens, "conversation"),
      tags: uniteTags(givens),
    }
  );
}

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
