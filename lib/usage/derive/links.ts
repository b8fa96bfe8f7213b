import type { Copy } from "@/lib/usage/copy";
import type { LogRecord } from "@/lib/usage/record";

/**
 * How a store finds the copies that must be derived together. Copies that have a key in common belong together,
 * and so does one that wants a key with one that has it. Two that only want the same key do not: every request of
 * an app may want its prompt's canned example call.
 */
interface Links {
  has: string[];
  wants: string[];
}

/** The first and last tool call that a response made. A later request's history begins or ends with one of them. */
export function outerCallsMade({ tool_calls }: LogRecord): string[] {
  const made = tool_calls?.made ?? [];
  return made.length > 2 ? [made[0] as string, made.at(-1) as string] : made;
}

/** Whatever `derive` follows from one record to another must be listed here. */
function linksOf({ record, defaults }: Copy): Links {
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

/**
 * A 53-bit hash, which takes a third of the room of an id and is far quicker to look up. Two links with one hash only
 * put two groups together, and `derive` gives the same for them either way. A change here needs a new DERIVE_VERSION.
 */
export function keyOf(link: string): number {
  let low = link.length;
  let high = 0x2545f491;
  for (let at = 0; at < link.length; at++) {
    low = Math.imul(low ^ link.charCodeAt(at), 0x85ebca6b);
    low ^= low >>> 15;
    high = Math.imul(high ^ low, 0xc2b2ae35);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** A copy's links as the stores hold them. A tombstone has kept only the key of its session. */
export function linkKeysOf(copy: Copy): { has: number[]; wants: number[] } {
  const { has, wants } = linksOf(copy);
  const keys = has.map(keyOf);
  if (copy.record.session_key) keys.push(copy.record.session_key);
  return { has: keys, wants: wants.map(keyOf) };
}
