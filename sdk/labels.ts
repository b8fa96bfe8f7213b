import { Rejection, readLabel, readTags } from "@/lib/ingest/parts/fields";
import { objectOf } from "@/lib/json";
import type { LogRecord, Tags } from "@/lib/usage/record";

/** Who made a request, as the sender gave it. */
export interface Caller {
  conversationId?: unknown;
  user?: unknown;
  tags?: unknown;
  /** A subagent's id. */
  thread?: unknown;
  source?: LogRecord["source"];
}

/** Each label is checked alone, so that one past a limit costs neither the others nor the response. */
export function readLabels(caller: Caller, onLeftOut: (reason: string) => void): Partial<LogRecord> {
  function attempt<Value>(read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      onLeftOut(`A label was left out. ${error instanceof Rejection ? error.message : "It could not be read."}`);
      return undefined;
    }
  }
  let tags: Tags | undefined;
  for (const [key, value] of Object.entries(objectOf(caller.tags)))
    tags = attempt(() => readTags({ ...tags, [key]: value })) ?? tags;
  return {
    source: caller.source,
    conversation: attempt(() => readLabel(caller.conversationId, "The conversation's id")),
    user: attempt(() => readLabel(caller.user, "The user")),
    thread: attempt(() => readLabel(caller.thread, "The subagent's id")),
    tags,
  };
}
