// What the records of one Claude Code session show to be missing from it, or to be in it twice.

import { getOrCreate } from "@/lib/collections";
import { isEvent } from "@/lib/usage/copy";
import type { Merged } from "./merged";
import { inTimeOrder } from "./merged";

const sessionsOf = ({ copies }: Merged) => new Set(copies.flatMap(({ record }) => record.conversation ?? []));

/**
 * For each response that started subagents, how many of them have no response in any log. A subagent goes with the
 * latest launch before its first response. `covered` are the responses whose subagents some other figure includes.
 */
export function missingSubagents(records: Merged[], covered: Set<Merged>): Map<Merged, number> {
  const missing = new Map<Merged, number>();
  if (!records.some(({ record }) => record.launches)) return missing;
  const waitingIn = new Map<string, Merged[]>();
  const seen = new Set<string>();
  for (const merged of records.toSorted(inTimeOrder)) {
    const { thread, launches, kind } = merged.record;
    if (kind === "response" && thread && !seen.has(thread)) {
      seen.add(thread);
      const waiting = [...sessionsOf(merged)].flatMap((session) => waitingIn.get(session) ?? []);
      const launcher = waiting.findLast((one) => missing.get(one));
      if (launcher) missing.set(launcher, (missing.get(launcher) as number) - 1);
    }
    // A session that sends events sends one for every request of its subagents too.
    if (!launches || merged.record.source !== "claude_code" || covered.has(merged) || isEvent(merged.record)) continue;
    missing.set(merged, launches.length);
    for (const session of sessionsOf(merged)) getOrCreate(waitingIn, session, () => []).push(merged);
  }
  return missing;
}

/** An event without a request id cannot be matched, so it may repeat a response of its session's transcript. */
export function markUnmatchedEvents(records: Merged[]) {
  const unmatched = records.filter(({ record }) => isEvent(record) && !record.request_id);
  if (unmatched.length === 0) return;
  const others = records.filter(({ record }) => record.kind === "response" && !isEvent(record));
  const logged = new Set(others.flatMap((merged) => [...sessionsOf(merged)]));
  for (const merged of unmatched) if (logged.has(merged.record.conversation ?? "")) merged.mayRepeat = "no_shared_id";
}
