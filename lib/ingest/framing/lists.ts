import { type JsonObject, textOf } from "@/lib/json";

/** Lists that are part of a request, a message or a tool's data, and those whose items need what stands beside them. */
const PART_OF_A_RECORD =
  /content|messages|tool|input|output|request(?!s$)|prompt|system|history|choices|iterations|arg|param|example|^response$|^steps$|^scope(?:Logs|Spans|Metrics)$/i;

/** Keys that make their object a record, not a wrapper around records. */
const RECORD_KEY = /^(?:role|model|usage|sessionId|response|tool_name|tool_use_id)$/;

/**
 * Whether `key` holds a list of records, as in {"data": [...]}. Only the keys before it have a say, so that a file
 * gives the same answer when it is too large to hold whole.
 */
export function holdsRecords(parent: JsonObject, key: string): boolean {
  if (PART_OF_A_RECORD.test(key)) return false;
  for (const earlier in parent) {
    if (earlier === key) break;
    if (RECORD_KEY.test(earlier)) return false;
    if (earlier === "type" && /^(?:message|assistant|user|system|result)$|tool/.test(textOf(parent.type))) return false;
  }
  return true;
}
