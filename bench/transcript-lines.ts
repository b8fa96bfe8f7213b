import { isoTime } from "@/lib/calendar";
import type { Exchange } from "@/lib/sample/conversation";
import type { Dice } from "@/lib/sample/dice";

const BASE58 = [..."123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"];

/** What differs from one session to the next, mostly with Claude Code's version. */
export interface Session {
  sessionId: string;
  cwd: string;
  gitBranch: string;
  version: string;
  /** It has a slug and no diagnostics, and logs a response's early lines with the counts of the stream's start. */
  isOld: boolean;
}

export function uuidFrom(dice: Dice): string {
  const hex = [0, 1, 2, 3].map(() => dice.between([2 ** 28, 2 ** 32 - 1]).toString(16)).join("");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** The lines of one transcript, in the kinds, key orders and shares that Claude Code writes. */
export class TranscriptLines {
  readonly lines: string[] = [];
  private readonly editedFiles: Record<string, object> = {};
  private parentUuid: string | null = null;
  private promptId = "";
  private skill: string | undefined;
  private time = 0;

  constructor(
    private readonly dice: Dice,
    private readonly prose: string,
    private readonly session: Session,
    private readonly agentId?: string,
  ) {}

  add({ time, response, followsCompaction }: Exchange) {
    const { dice } = this;
    this.time = time;
    if (this.lines.length === 0 || dice.chance(0.1)) this.beginTurn();
    if (followsCompaction)
      this.chained({ type: "system", subtype: "compact_boundary", content: "Compacted", ...this.stamp() });
    const calls = Array.from({ length: dice.chance(0.08) ? 0 : dice.chance(0.06) ? 2 : 1 }, () => this.toolCall());
    this.respond(response, calls);
    for (const { id, name } of calls) this.toolResult(id, name);
    if (dice.chance(0.19)) {
      const attachment = { type: "hook_success", hookName: "PostToolUse", content: this.text(20, 1500), exitCode: 0 };
      this.chained({ attachment, type: "attachment", ...this.stamp() });
    }
    if (!this.agentId) this.keepHouse();
  }

  private beginTurn() {
    const { dice } = this;
    if (this.lines.length > 0 && !this.agentId) {
      const hookInfos = [{ command: this.text(20, 60), durationMs: dice.between([5, 4000]) }];
      if (dice.chance(0.75)) this.system("stop_hook_summary", { hookCount: 1, hookInfos, hookErrors: [] });
      if (dice.chance(0.65)) this.system("turn_duration", { durationMs: dice.between([900, 900_000]) });
      if (dice.chance(0.2)) this.system("away_summary", { content: this.text(80, 400) });
    }
    this.promptId = uuidFrom(dice);
    this.skill = !this.session.isOld && dice.chance(0.08) ? "review" : undefined;
    this.user(this.text(20, 1500), { permissionMode: "default" });
    if (dice.chance(0.05)) {
      const usage = { input_tokens: 0, output_tokens: 0, iterations: null };
      const content = [{ type: "text", text: this.text(20, 80) }];
      const message = { id: uuidFrom(dice), model: "<synthetic>", role: "assistant", type: "message", usage, content };
      this.chained({ type: "assistant", ...this.stamp(), message, isApiErrorMessage: false });
    }
  }

  private respond(response: Exchange["response"], calls: object[]) {
    const { dice, session } = this;
    const signature = dice.chance(0.37) && "E".repeat(dice.between([400, 3600]));
    const blocks = [
      ...(signature ? [{ type: "thinking", thinking: dice.chance(0.5) ? "" : this.text(50, 1500), signature }] : []),
      ...(calls.length === 0 || dice.chance(0.3) ? [{ type: "text", text: this.text(40, 1200) }] : []),
      ...response.content,
      ...calls,
    ];
    const { iterations, ...counts } = response.usage as { iterations: object[] };
    const early = { ...counts, output_tokens: 8, service_tier: "standard", inference_geo: "not_available" };
    const usage = {
      ...early,
      ...counts,
      server_tool_use: { web_search_requests: 0, web_fetch_requests: 0 },
      iterations: session.isOld && iterations.length === 1 ? [] : iterations,
      speed: "standard",
    };
    const [id, requestId] = [this.id("msg"), this.id("req")];
    const contents = dice.chance(0.002) ? [blocks] : blocks.map((block) => [block]);
    for (const content of contents) {
      const isEarly = session.isOld && content !== contents.at(-1);
      const message = {
        model: response.model,
        id,
        type: "message",
        role: "assistant",
        content,
        stop_reason: isEarly ? null : calls.length > 0 ? "tool_use" : "end_turn",
        stop_sequence: null,
        stop_details: null,
        usage: isEarly ? early : usage,
        diagnostics: session.isOld ? undefined : null,
      };
      this.chained({ message, requestId, attributionSkill: this.skill, type: "assistant", ...this.stamp() });
    }
  }

  private toolCall() {
    const { dice } = this;
    const file_path = `${this.session.cwd}/file-${dice.between([1, 30])}.ts`;
    const todo = () => ({ content: this.text(20, 80), status: "pending" });
    const inputs = {
      Bash: () => ({ command: this.text(20, 500), description: this.text(20, 60) }),
      Read: () => ({ file_path }),
      Edit: () => ({ file_path, old_string: this.text(40, 900), new_string: this.text(40, 1600) }),
      TodoWrite: () => ({ todos: [todo(), todo(), todo()] }),
    };
    const name = dice.chance(0.03) ? "TodoWrite" : dice.pick(["Bash", "Bash", "Read", "Edit"] as const);
    if (name === "Edit") this.editedFiles[file_path] = { backupFileName: dice.id("backup"), version: 1 };
    return { type: "tool_use", id: this.id("toolu"), name, input: inputs[name](), caller: { type: "direct" } };
  }

  /** A result is logged twice over: as the model saw it, and as the tool gave it. */
  private toolResult(tool_use_id: string, tool: string) {
    const { dice } = this;
    const output = dice.chance(0.002) ? this.text(50_000, 200_000) : this.text(30, tool === "Read" ? 5000 : 1200);
    const structuredPatch = [1, 40].map((oldStart) => ({ oldStart, lines: this.text(100, 500).split("\n") }));
    const toolUseResult =
      tool === "Edit"
        ? { originalFile: this.text(500, 9000), structuredPatch, userModified: false }
        : tool === "Read"
          ? { type: "text", file: { content: output, startLine: 1 } }
          : { stdout: output, stderr: "", interrupted: false, isImage: false };
    this.user([{ tool_use_id, type: "tool_result", content: output, is_error: false }], {
      toolUseResult,
      sourceToolAssistantUUID: this.parentUuid,
    });
  }

  /** The short lines that stand outside the chain of messages. */
  private keepHouse() {
    const { dice, parentUuid: messageId } = this;
    const { sessionId } = this.session;
    const timestamp = isoTime(this.time);
    if (dice.chance(0.13)) {
      const snapshot = { messageId, trackedFileBackups: this.editedFiles, timestamp };
      this.write({ type: "file-history-snapshot", messageId, snapshot, isSnapshotUpdate: true });
    }
    if (dice.chance(0.2)) {
      this.write({ type: "last-prompt", lastPrompt: this.text(20, 200), leafUuid: messageId, sessionId });
      this.write({ type: "ai-title", aiTitle: this.text(20, 50), sessionId });
      if (dice.chance(0.35)) this.write({ type: "mode", mode: "normal", sessionId });
      this.write({ type: "permission-mode", permissionMode: "default", sessionId });
      if (dice.chance(0.25)) this.write({ type: "pr-link", sessionId, prNumber: 7, timestamp });
    }
    if (dice.chance(0.03))
      this.write({ type: "queue-operation", operation: "enqueue", timestamp, sessionId, content: this.text(20, 400) });
  }

  private user(content: unknown, more: object) {
    const message = { role: "user", content };
    this.chained({ promptId: this.promptId, type: "user", message, ...this.stamp(), ...more });
  }

  private system(subtype: string, fields: object) {
    const { uuid, timestamp } = this.stamp();
    this.chained({ type: "system", subtype, ...fields, timestamp, uuid, isMeta: false });
  }

  private stamp() {
    this.time += this.dice.between([1, 400]);
    return { uuid: uuidFrom(this.dice), timestamp: isoTime(this.time) };
  }

  private chained(fields: { uuid: string; [key: string]: unknown }) {
    const { parentUuid, agentId } = this;
    const { cwd, sessionId, version, gitBranch, isOld } = this.session;
    const tail = { userType: "external", entrypoint: "cli", cwd, sessionId, version, gitBranch };
    const slug = isOld ? "quiet-synthetic-otter" : undefined;
    this.write({ parentUuid, isSidechain: agentId !== undefined, agentId, ...fields, ...tail, slug });
    this.parentUuid = fields.uuid;
  }

  private write(line: object) {
    this.lines.push(`${JSON.stringify(line)}\n`);
  }

  private id(prefix: string) {
    return `${prefix}_01${Array.from({ length: 22 }, () => this.dice.pick(BASE58)).join("")}`;
  }

  private text(shortest: number, longest: number) {
    const start = this.dice.between([0, this.prose.length - longest]);
    return this.prose.slice(start, start + this.dice.between([shortest, longest]));
  }
}
