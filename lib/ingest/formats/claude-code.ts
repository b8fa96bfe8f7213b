import { readLabel } from "@/lib/ingest/parts/fields";
import { type CallOrder, isMessage, isSynthetic, readMessage } from "@/lib/ingest/parts/message";
import { type JsonObject, objectOf, textOf } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import type { ReaderFactory } from "./reader";

/** The last part of a working directory. The rest can name a person, and is not kept. */
export function projectOf(cwd: unknown): string | undefined {
  if (typeof cwd !== "string") return undefined;
  const last = cwd.slice(Math.max(cwd.lastIndexOf("/"), cwd.lastIndexOf("\\")) + 1);
  return readLabel(last || cwd.split(/[/\\]/).findLast(Boolean), "cwd");
}

export function compactionAt(time: number, conversation: string | undefined, thread: string | undefined): LogRecord {
  const id = `compaction_${time}_${conversation?.slice(0, 100)}_${thread?.slice(0, 100) ?? "main"}`;
  return { kind: "compaction", id, source: "claude_code", time, conversation, thread };
}

function threadOf(line: JsonObject): string | undefined {
  return readLabel(line.agentId, "agentId") ?? (line.isSidechain === true ? "sidechain" : undefined);
}

/** Claude Code's transcripts, which write a response as one line per content block. */
export const claudeCodeReader: ReaderFactory = (context) => {
  let latest = { id: undefined as unknown, order: [] as CallOrder };

  function readAssistant(line: JsonObject, message: JsonObject) {
    if (message.id !== latest.id) latest = { id: message.id, order: [] };
    const time = context.time(line.timestamp, "timestamp");
    const record = readMessage(message, latest.order, time);
    record.id ||= context.identify([record.usage?.iterations, record.model, time]);
    record.source = "claude_code";
    record.time = time;
    record.request_id = time ? undefined : readLabel(line.requestId, "requestId");
    record.conversation = readLabel(line.sessionId, "sessionId");
    record.thread = threadOf(line);
    record.project = projectOf(line.cwd);
    record.branch = readLabel(line.gitBranch, "gitBranch");
    record.effort = readLabel(line.effort, "effort");
    record.advisor_model = readLabel(line.advisorModel, "advisorModel");
    context.emit(record);
  }

  return {
    read(line) {
      const isTranscriptLine =
        "parentUuid" in line || ("sessionId" in line && /^(?:assistant|user|system|progress)$/.test(textOf(line.type)));
      if (!isTranscriptLine) return false;
      const isCompaction = line.type === "system" && line.subtype === "compact_boundary";
      const compactedAt = isCompaction && context.time(line.timestamp, "timestamp");
      if (compactedAt) {
        context.emit(compactionAt(compactedAt, readLabel(line.sessionId, "sessionId"), threadOf(line)));
      } else if (line.type === "assistant" && isMessage(line.message) && !isSynthetic(objectOf(line.message))) {
        readAssistant(line, line.message);
      } else {
        context.skip();
      }
      return true;
    },
    remembers: () => latest.order.length > 0,
  };
};
