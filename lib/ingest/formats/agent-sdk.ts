import { getOrCreate } from "@/lib/collections";
import { digestOf } from "@/lib/ingest/made-up-ids";
import { applyRequestId, timeIn } from "@/lib/ingest/parts/context";
import { readLabel } from "@/lib/ingest/parts/fields";
import { isMessage, isSynthetic, readMessage } from "@/lib/ingest/parts/message";
import { OpenStream } from "@/lib/ingest/parts/stream";
import { applyModifiers, hasCounts, readIteration, readIterations } from "@/lib/ingest/parts/usage";
import { isObject, type JsonObject, objectOf, objectsOf, textOf } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import { NO_ID } from "@/lib/usage/copy";
import type { Iteration, LogRecord } from "@/lib/usage/record";
import { hasTokens } from "@/lib/usage/tokens";
import { compactionAt, projectOf } from "./claude-code";
import type { ReaderContext, ReaderFactory } from "./reader";
import { readModelUsage } from "./run-totals";

const LINE_TYPES = /^(?:system|assistant|user|stream_event|result)$/;

/** From this version of Claude Code on, the totals of a resumed run include the runs before it. */
const CARRIES_TOTALS_FROM = "2.1.277";

/** One session's output. A run lasts until its `result` line. */
class Session {
  private project: string | undefined;
  private model: string | undefined;
  private lastTime: number | undefined;
  private responses = new Set<string>();
  private countsFromZero = false;
  private results = 0;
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
      if (line.subtype === "init") this.readInit(line);
      this.context.skip();
    }
  }

  private readInit({ cwd, claude_code_version }: JsonObject) {
    this.project ??= projectOf(cwd);
    const version = textOf(claude_code_version);
    this.countsFromZero = version !== "" && version.localeCompare(CARRIES_TOTALS_FROM, "en", { numeric: true }) < 0;
  }

  private streamOf(thread: string | undefined, id: string | undefined): OpenStream | undefined {
    if (id && this.streams.get(thread)?.id !== id) this.streams.set(thread, new OpenStream(id));
    return this.streams.get(thread);
  }

  private readOpening(line: JsonObject, message: JsonObject, thread: string | undefined, time: number | undefined) {
    const request_id = readLabel(line.request_id, "request_id");
    const named: LogRecord = { kind: "response", id: readLabel(message.id, "id") ?? "", conversation: this.id };
    applyRequestId(named, request_id);
    if (!named.id) this.context.identify(named, [message.usage, message.model, time]);
    const stream = this.streamOf(thread, named.id) as OpenStream;
    const record = readMessage(message, stream.order, time);
    stream.usage = objectOf(message.usage);
    if (!thread) this.model = record.model;
    this.emit({ ...record, ...named, time }, thread);
  }

  private readEvent(event: JsonObject, id: string | undefined, thread: string | undefined, time: number | undefined) {
    const record = this.streamOf(thread, id)?.read(event, time);
    if (record) this.emit(record, thread);
  }

  private readResult(result: JsonObject, time: number | undefined) {
    const usage = objectOf(result.usage);
    const lastResponse = this.streams.get(undefined)?.id;
    const iterations = readIterations(usage.iterations);
    const stop_reason = readLabel(result.stop_reason, "stop_reason") ?? "end_turn";
    if (lastResponse && iterations.length) {
      this.emit(
        { kind: "response", id: lastResponse, stop_reason, usage: { itemised: true, final: true, iterations } },
        undefined,
      );
    }
    const main_thread = readIteration(usage, "run_total", this.model, LIMITS.summedTokens);
    const logged = readModelUsage(result.modelUsage, result, this.model);
    const totals = logged.length > 0 ? logged : [main_thread].filter(hasTokens);
    if (totals.length > 0) {
      const last_request = !lastResponse && iterations.length ? iterations : undefined;
      const run: LogRecord = {
        kind: "run",
        id: "",
        time,
        model: this.model,
        stop_reason: last_request && stop_reason,
        run: { totals, share: logged.length > 0 ? this.shareOf(result, totals) : totals, main_thread, last_request },
        run_responses: [...this.responses],
      };
      const facts = [this.id, result.uuid ?? lastResponse, totals];
      // A result with a uuid is one run, however often a log repeats it.
      if (result.uuid) run.id = `${NO_ID}${digestOf(facts)}_0`;
      else this.context.identify(run, facts);
      applyModifiers(run, usage);
      this.emit({ ...run, id: `run_${run.id}`, former_ids: undefined }, undefined);
    }
    this.results++;
    this.responses = new Set();
    this.streams.clear();
  }

  /** What the run added to its totals, where the output itself tells. */
  private shareOf(result: JsonObject, totals: Iteration[]): Iteration[] | undefined {
    const { model_usage_since_last_result: share, result_index = this.results } = result;
    if (isObject(share)) return readModelUsage(share, result, this.model);
    return this.countsFromZero && result_index === 0 ? totals : undefined;
  }

  private emit(record: LogRecord, thread: string | undefined) {
    if (record.kind === "response") this.responses.add(record.id);
    this.context.emit({ ...record, source: "claude_code", conversation: this.id, thread, project: this.project });
  }
}

/** Python's blocks have no type, but only the server's tools have ids that begin so. */
function typedBlock(block: JsonObject): JsonObject {
  if ("name" in block)
    return { type: textOf(block.id).startsWith("srvtoolu_") ? "server_tool_use" : "tool_use", ...block };
  return textOf(objectOf(block.content).type).startsWith("advisor_")
    ? { type: "advisor_tool_result", ...block }
    : block;
}

/** The Python SDK's messages, as `dataclasses.asdict` writes them, have no type and rename some fields. */
function asClaudeCodeLine(logged: JsonObject): JsonObject {
  if ("type" in logged) return logged;
  if ("subtype" in logged && objectOf(logged.data).type === "system") return objectOf(logged.data);
  if ("num_turns" in logged && "subtype" in logged)
    return { ...logged, type: "result", modelUsage: logged.model_usage };
  if (!("parent_tool_use_id" in logged)) return logged;
  if (isObject(logged.event)) return { ...logged, type: "stream_event" };
  if (!hasCounts(logged.usage)) return logged;
  const { message_id: id, model, usage, stop_reason, content } = logged;
  const message = { type: "message", id, model, usage, stop_reason, content: objectsOf(content).map(typedBlock) };
  return { session_id: undefined, ...logged, type: "assistant", message };
}

/** The output of `claude -p`, of the Agent SDKs, and of Cowork's audit log. */
export const agentSdkReader: ReaderFactory = (context) => {
  let latestId: string | undefined;
  const sessions = new Map<string | undefined, Session>();
  return {
    read(logged, envelopes) {
      const line = asClaudeCodeLine(logged);
      if (!("session_id" in line) || typeof line.type !== "string" || !LINE_TYPES.test(line.type)) return false;
      const id = readLabel(line.session_id, "session_id") ?? latestId;
      latestId = id;
      getOrCreate(sessions, id, () => new Session(id, context)).read(line, envelopes);
      return true;
    },
    remembers: () => sessions.size > 0,
  };
};
