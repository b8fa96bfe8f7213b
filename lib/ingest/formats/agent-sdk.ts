import { getOrCreate } from "@/lib/collections";
import { timeIn } from "@/lib/ingest/parts/context";
import { readLabel } from "@/lib/ingest/parts/fields";
import { isMessage, isSynthetic, readMessage } from "@/lib/ingest/parts/message";
import { OpenStream } from "@/lib/ingest/parts/stream";
import { applyModifiers, readIterations } from "@/lib/ingest/parts/usage";
import { isObject, type JsonObject, objectOf } from "@/lib/json";
import type { Iteration, LogRecord } from "@/lib/usage/record";
import { compactionAt, projectOf } from "./claude-code";
import type { ReaderContext, ReaderFactory } from "./reader";
import { readModelUsage, sinceLastResult } from "./run-totals";

const LINE_TYPES = /^(?:system|assistant|user|stream_event|result)$/;

/** One session's output. A run lasts until its `result` line. */
class Session {
  private project: string | undefined;
  private model: string | undefined;
  private lastTime: number | undefined;
  private responses = new Set<string>();
  private lastTotals: Iteration[] = [];
  /** The latest response of each thread; the main thread's key is undefined. */
  private readonly streams = new Map<string | undefined, OpenStream>();

  constructor(
    private readonly id: string | undefined,
    private readonly context: ReaderContext,
  ) {}

  read(line: JsonObject, envelopes: JsonObject[]) {
    const thread = readLabel(line.parent_tool_use_id, "parent_tool_use_id");
    const time = timeIn([line, ...envelopes], this.context);
    this.lastTime = time ?? this.lastTime;
    const event = objectOf(line.event);
    const message = event.type === "message_start" ? event.message : line.type === "assistant" && line.message;
    if (isMessage(message) && !isSynthetic(message)) this.readOpening(line, message, thread, time);
    else if (line.type === "stream_event") this.readEvent(event, readLabel(line.api_message_id, "id"), thread, time);
    else if (line.type === "result") this.readResult(line, time);
    else if (line.subtype === "compact_boundary" && this.lastTime) {
      this.context.emit(compactionAt(time ?? this.lastTime + 1, this.id, thread));
    } else {
      if (line.subtype === "init") this.project = projectOf(line.cwd);
      this.context.skip();
    }
  }

  private streamOf(thread: string | undefined, id: string | undefined): OpenStream | undefined {
    if (id && this.streams.get(thread)?.id !== id) this.streams.set(thread, new OpenStream(id));
    return this.streams.get(thread);
  }

  private readOpening(line: JsonObject, message: JsonObject, thread: string | undefined, time: number | undefined) {
    const id = readLabel(message.id, "id") ?? this.context.identify([message.usage, message.model, time]);
    const stream = this.streamOf(thread, id) as OpenStream;
    const record = readMessage(message, stream.order, time);
    stream.usage = objectOf(message.usage);
    if (!thread) this.model = record.model;
    const request_id = time ? undefined : readLabel(line.request_id, "request_id");
    this.emit({ ...record, id, time, request_id }, thread);
  }

  private readEvent(event: JsonObject, id: string | undefined, thread: string | undefined, time: number | undefined) {
    const record = this.streamOf(thread, id)?.read(event, time);
    if (record) this.emit(record, thread);
  }

  private readResult(result: JsonObject, time: number | undefined) {
    const usage = objectOf(result.usage);
    const lastResponse = this.streams.get(undefined)?.id;
    const iterations = readIterations(usage.iterations);
    const totals = readModelUsage(result.modelUsage, result, this.model);
    const added =
      isObject(result.model_usage_since_last_result) && result.result_index !== 0
        ? readModelUsage(result.model_usage_since_last_result, result, this.model)
        : sinceLastResult(totals, this.lastTotals, result, this.model);
    if (lastResponse && iterations.length) {
      const stop_reason = readLabel(result.stop_reason, "stop_reason") ?? "end_turn";
      this.emit(
        { kind: "response", id: lastResponse, stop_reason, usage: { itemised: true, final: true, iterations } },
        undefined,
      );
    }
    if (added.length) {
      const run: LogRecord = {
        kind: "run",
        id: `run_${this.context.identify([this.id, result.uuid ?? lastResponse, totals])}`,
        time,
        model: this.model,
        usage: { itemised: true, summed: true, iterations: added },
        run_responses: [...this.responses],
      };
      applyModifiers(run, usage);
      this.emit(run, undefined);
    }
    this.lastTotals = totals;
    this.responses = new Set();
    this.streams.clear();
  }

  private emit(record: LogRecord, thread: string | undefined) {
    if (record.kind === "response") this.responses.add(record.id);
    this.context.emit({ ...record, source: "claude_code", conversation: this.id, thread, project: this.project });
  }
}

/** The output of `claude -p` and of the Agent SDK. */
export const agentSdkReader: ReaderFactory = (context) => {
  const sessions = new Map<string | undefined, Session>();
  return {
    read(line, envelopes) {
      if (!("session_id" in line) || typeof line.type !== "string" || !LINE_TYPES.test(line.type)) return false;
      const id = readLabel(line.session_id, "session_id");
      getOrCreate(sessions, id, () => new Session(id, context)).read(line, envelopes);
      return true;
    },
    remembers: () => sessions.size > 0,
  };
};
