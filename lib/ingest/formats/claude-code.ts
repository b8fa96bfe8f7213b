import { getOrCreate } from "@/lib/collections";
import { digestOf } from "@/lib/ingest/made-up-ids";
import { applyRequestId } from "@/lib/ingest/parts/context";
import { readLabel } from "@/lib/ingest/parts/fields";
import { type CallOrder, isMessage, isSynthetic, readMessage } from "@/lib/ingest/parts/message";
import { hasCounts } from "@/lib/ingest/parts/usage";
import { isObject, type JsonObject, objectOf, textOf } from "@/lib/json";
import type { LogRecord } from "@/lib/usage/record";
import type { ReaderFactory, SessionSoFar } from "./reader";
import { readModelUsage } from "./run-totals";

const WORKTREE = /[/\\]\.claude[/\\]worktrees(?:[/\\].*)?$/s;
/** A machine that is joined to a directory puts homes under its domain, as in /home/corp.example/NAME or /home/CORP/NAME. */
const DOMAIN = String.raw`users|[A-Z\d-]{2,}|[\w-]+(?:\.[\w-]+){2,}|[\w.-]+\.(?:com|net|org|edu|gov|io|local|lan|corp|internal|intra|int|ad|example|test|de|fr|uk|nl|eu)`;
const HOME_FOLDER = new RegExp(
  String.raw`(?:/(?:homes?\d*(?:/(?:${DOMAIN}))?|Users)/[^/]+|^(?:[A-Za-z]:)?/(?:users|u)/[^/]+|^(?:/var)?/root)/*$`,
);
const LINE_TYPES = /^(?:assistant|user|system|progress|cost-state)$/;

/** The last part of a working directory. The rest can name a person, as a home folder does, and is not kept. */
export function projectOf(cwd: unknown): string | undefined {
  if (typeof cwd !== "string") return undefined;
  const folder = cwd.replace(WORKTREE, "");
  return HOME_FOLDER.test(folder.replaceAll("\\", "/"))
    ? "~"
    : readLabel(folder.split(/[/\\]/).findLast(Boolean), "cwd");
}

export function compactionAt(time: number, conversation: string | undefined, thread: string | undefined): LogRecord {
  const id = `compaction_${time}_${conversation?.slice(0, 100)}_${thread?.slice(0, 100) ?? "main"}`;
  return { kind: "compaction", id, source: "claude_code", time, conversation, thread };
}

function threadOf(line: JsonObject): string | undefined {
  return readLabel(line.agentId, "agentId") ?? (line.isSidechain === true ? "sidechain" : undefined);
}

/** Older versions log some of a subagent's responses only inside the main thread's `progress` lines. */
function unwrapped(line: JsonObject): JsonObject {
  if (line.type !== "progress") return line;
  const data = objectOf(line.data);
  return { ...line, ...objectOf(data.message), agentId: data.agentId, isSidechain: true };
}

/** Claude Code's transcripts, which write a response as one line per content block. */
export const claudeCodeReader: ReaderFactory = (context) => {
  let latest = { id: undefined as unknown, order: [] as CallOrder };

  /** The request of a call that is logged apart from the conversation, until its answer comes. */
  let sent: JsonObject | undefined;

  /** Claude Code logs its own calls, such as a compaction, as a request and an answer in `calls.jsonl.record`. */
  function readModelCall(line: JsonObject, call: JsonObject, conversation: string | undefined, session: SessionSoFar) {
    if (isObject(call.sent)) sent = { model: call.sent.model, timestamp: line.timestamp };
    const came = objectOf(call.came);
    const request_id = readLabel(came.requestId, "requestId");
    if (!request_id || !hasCounts(came.usage)) return context.skip();
    const compacts = call.source === "compact" || undefined;
    context.emit({
      ...readMessage({ model: sent?.model, ...came, id: request_id }),
      source: "claude_code",
      request_id,
      time: context.time(sent?.timestamp ?? line.timestamp, "timestamp"),
      conversation,
      thread: compacts ? undefined : threadOf(line),
      project: session.project,
      branch: readLabel(line.gitBranch, "gitBranch"),
      compacts,
    });
    sent = undefined;
  }

  function readAssistant(
    line: JsonObject,
    message: JsonObject,
    conversation: string | undefined,
    session: SessionSoFar,
  ) {
    const id = message.id ?? line.requestId;
    if (id !== latest.id) latest = { id, order: [] };
    const time = context.time(line.timestamp, "timestamp");
    const record = readMessage(message, latest.order, time);
    record.source = "claude_code";
    record.time = time;
    applyRequestId(record, readLabel(line.requestId, "requestId"));
    record.conversation = conversation;
    record.thread = threadOf(line);
    record.project = session.project;
    record.branch = readLabel(line.gitBranch, "gitBranch");
    record.effort = readLabel(line.effort, "effort");
    record.skill = readLabel(line.attributionSkill, "attributionSkill");
    record.agent_type = readLabel(line.attributionAgent, "attributionAgent");
    record.advisor_model = readLabel(line.advisorModel, "advisorModel");
    if (!record.id) context.identify(record, [record.usage?.iterations, record.model, time]);
    if (!record.thread && time) session.lastResponseAt = Math.max(time, session.lastResponseAt ?? 0);
    context.emit(record);
  }

  /** The session's running total, which includes the calls that leave no response. */
  function readCostState(line: JsonObject, conversation: string | undefined, session: SessionSoFar) {
    const totals = readModelUsage(line.modelUsage, {}, undefined);
    if (totals.length === 0) return context.skip();
    const count_began = context.time(line.startTime, "startTime");
    context.emit({
      kind: "run",
      id: `total_${digestOf([conversation, count_began, totals])}`,
      source: "claude_code",
      time: session.lastResponseAt,
      conversation,
      project: session.project,
      run: { totals, count_began },
    });
  }

  return {
    read(logged) {
      if (!("parentUuid" in logged || ("sessionId" in logged && LINE_TYPES.test(textOf(logged.type))))) return false;
      const line = unwrapped(logged);
      const conversation = readLabel(line.sessionId, "sessionId");
      const session = getOrCreate(context.sessions, conversation ?? "", (): SessionSoFar => ({}));
      session.project ??= projectOf(line.cwd);
      const isCompaction = line.type === "system" && line.subtype === "compact_boundary";
      const compactedAt = isCompaction && context.time(line.timestamp, "timestamp");
      if (compactedAt) context.emit(compactionAt(compactedAt, conversation, threadOf(line)));
      else if (objectOf(line.attachment).type === "model_call")
        readModelCall(line, objectOf(line.attachment), conversation, session);
      else if (line.type === "cost-state") readCostState(line, conversation, session);
      else if (line.type === "assistant" && isMessage(line.message) && !isSynthetic(objectOf(line.message))) {
        readAssistant(line, line.message, conversation, session);
      } else context.skip();
      return true;
    },
    remembers: () => latest.order.length > 0 || sent !== undefined,
  };
};
