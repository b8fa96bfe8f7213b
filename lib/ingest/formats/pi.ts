import { digestOf } from "@/lib/ingest/made-up-ids";
import { readLabel } from "@/lib/ingest/parts/fields";
import { namesClaude, skipOtherMaker } from "@/lib/ingest/parts/framework";
import { addTool } from "@/lib/ingest/parts/message";
import { applyUsage } from "@/lib/ingest/parts/usage";
import type { JsonObject } from "@/lib/json";
import { objectOf, objectsOf, textOf } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import { hasTokens } from "@/lib/usage/tokens";
import { projectOf } from "./claude-code";
import type { ReaderFactory } from "./reader";

const STOP_REASONS = new Map([
  ["stop", "end_turn"],
  ["toolUse", "tool_use"],
  ["length", "max_tokens"],
]);

/** The sessions of the pi agent. It offers no server tools, so its counts are all that a response cost. */
export const piReader: ReaderFactory = (context) => {
  let session: Pick<LogRecord, "conversation" | "project"> | undefined;

  function readAnswer(line: JsonObject, message: JsonObject, usage: JsonObject) {
    if (!namesClaude(message.model)) return skipOtherMaker(context);
    const record: LogRecord = {
      kind: "response",
      // A fork copies its parent's lines under a new session, so the id must not depend on the session.
      id:
        readLabel(message.responseId, "responseId") ??
        `pi_${digestOf([line.id, message.timestamp ?? line.timestamp, usage])}`,
      model: readLabel(message.model, "model"),
      time: context.time(message.timestamp ?? line.timestamp, "timestamp"),
      stop_reason: STOP_REASONS.get(textOf(message.stopReason)) ?? null,
      ...session,
    };
    applyUsage(record, {
      input_tokens: usage.input,
      output_tokens: usage.output,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
      cache_creation: { ephemeral_1h_input_tokens: usage.cacheWrite1h },
    });
    for (const { type, id, name } of objectsOf(message.content)) if (type === "toolCall") addTool(record, id, name);
    // A request that failed is logged with counts of zero.
    if (record.usage?.iterations.some(hasTokens)) context.emit(record);
    else context.skip();
    return true;
  }

  return {
    read(line) {
      const message = objectOf(line.message);
      if (line.type === "message" && message.role === "assistant" && "cacheRead" in objectOf(message.usage))
        return readAnswer(line, message, objectOf(message.usage));
      if (line.type !== "session" || !line.id || !line.cwd) return false;
      session = { conversation: readLabel(line.id, "id"), project: projectOf(line.cwd) };
      context.skip();
      return true;
    },
    remembers: () => session !== undefined,
  };
};
