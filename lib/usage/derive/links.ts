import type { Copy } from "@/lib/usage/copy";
import type { LogRecord } from "@/lib/usage/record";

/**
 * How a store finds the copies that must be derived together. Copies that have a key in common belong together,
 * and so does one that wants a key with one that has it. Two that only want the same key do not: every request of
 * an app may want its prompt's canned example call.
 */
export interface Links {
  has: string[];
  wants: string[];
}

/** A later request's history begins or ends with one of these two. */
export function outerCallsMade({ tool_calls }: LogRecord): string[] {
  const made = tool_calls?.made ?? [];
  return made.length > 2 ? [made[0] as string, made.at(-1) as string] : made;
}

/** Whatever `derive` follows from one record to another must be listed here. */
export function linksOf({ record, defaults }: Copy): Links {
  const has = [record.id];
  const wants: string[] = [];
  for (const key of [record.request_id, record.conversation, record.previous_id, record.first_tool_id])
    if (key) has.push(key);
  if (!record.conversation) for (const { values } of defaults) if (values.conversation) has.push(values.conversation);
  if (record.former_ids) has.push(...record.former_ids);
  if (record.run_responses) for (const id of record.run_responses) has.push(id);
  if (record.run?.count_began) has.push(`count began ${record.run.count_began}`);
  if (record.advice) for (const advice of record.advice) has.push(advice.id);
  if (record.tool_calls) {
    has.push(...outerCallsMade(record));
    for (const key of [record.tool_calls.last_in_history, record.tool_calls.first_in_history]) if (key) wants.push(key);
  }
  return { has, wants };
}
