import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS, isoTime } from "@/lib/calendar";
import { exchanges } from "@/lib/sample/conversation";
import { Dice } from "@/lib/sample/dice";
import { type Habits, TEAMS } from "@/lib/sample/teams";

export const LAST_TIME = Date.UTC(2026, 11, 1) - 1;
export const DAYS = 60;

const WORDS =
  'const return "value" import {\n } function\tthe of → file(path) test expect\n error await === \\n résumé'.split(" ");
const PROJECTS = 12;

/** Models that both programs have prices for. */
const HABITS: Habits = {
  ...(TEAMS.find((team) => team.usesClaudeCode) as Habits),
  executor: "claude-sonnet-4-6",
  advisor: "claude-opus-4-8",
  responses: [20, 240],
  consults: 0.02,
};

/** One session, as Claude Code writes it: a line for each content block, and each tool's result twice over. */
function sessionLines(dice: Dice, sessionId: string, cwd: string, prose: string): string[] {
  const text = (low: number, high: number) => {
    const start = dice.between([0, prose.length - high]);
    return prose.slice(start, start + dice.between([low, high]));
  };
  const lines: string[] = [];
  let parentUuid: string | null = null;
  function write(time: number, fields: object, more: object = {}) {
    const uuid = dice.id("uuid");
    const tail = { userType: "external", entrypoint: "cli", cwd, sessionId, version: "2.1.200", gitBranch: "main" };
    lines.push(
      `${JSON.stringify({ parentUuid, isSidechain: false, ...fields, uuid, timestamp: isoTime(time), ...more, ...tail })}\n`,
    );
    parentUuid = uuid;
  }
  for (const { time, response } of exchanges(HABITS, dice, LAST_TIME - dice.between([DAY_MS, DAYS * DAY_MS]))) {
    const requestId = dice.id("req");
    const call = { type: "tool_use", id: dice.id("toolu"), name: "Bash", input: { command: text(40, 900) } };
    const thought = dice.chance(0.6)
      ? [{ type: "thinking", thinking: text(50, 700), signature: "E".repeat(dice.between([300, 1100])) }]
      : [];
    const said = dice.chance(0.4) ? [{ type: "text", text: text(40, 600) }] : [];
    const usage = {
      ...(response.usage as object),
      service_tier: "standard",
      inference_geo: "not_available",
      speed: "standard",
    };
    for (const block of [...thought, ...said, ...response.content, call]) {
      write(time, { message: { ...response, content: [block], usage }, requestId, type: "assistant" });
    }
    const output = dice.chance(0.1) ? text(4000, 20_000) : text(60, 2400);
    const result = { role: "user", content: [{ tool_use_id: call.id, type: "tool_result", content: output }] };
    write(
      time + 900,
      { type: "user", message: result },
      { toolUseResult: { stdout: output, stderr: "", interrupted: false } },
    );
  }
  return lines;
}

/** Synthetic Claude Code transcripts of about 10 KB a response. */
export function writeTranscripts(folder: string, bytes: number, seed: number) {
  const dice = new Dice(seed);
  const prose = Array.from({ length: 50_000 }, () => dice.pick(WORDS)).join(" ");
  for (let written = 0; written < bytes; ) {
    const project = `project-${dice.between([1, PROJECTS])}`;
    const sessionId = dice.id("session");
    const content = Buffer.from(sessionLines(dice, sessionId, `/synthetic/${project}`, prose).join(""));
    mkdirSync(join(folder, project), { recursive: true });
    writeFileSync(join(folder, project, `${sessionId}.jsonl`), content);
    written += content.length;
  }
}
