import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DAY_MS } from "@/lib/calendar";
import { exchanges } from "@/lib/sample/conversation";
import { Dice } from "@/lib/sample/dice";
import { type Habits, TEAMS } from "@/lib/sample/teams";
import { type Session, TranscriptLines, uuidFrom } from "./transcript-lines";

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

const SUBAGENT_HABITS: Habits = { ...HABITS, executor: "claude-haiku-4-5", responses: [4, 40], consults: 0 };

/** One session's files by their path: its own, and one for each subagent. */
function sessionFiles(dice: Dice, prose: string): Map<string, string> {
  const project = `project-${dice.between([1, PROJECTS])}`;
  const isOld = dice.chance(0.2);
  const session: Session = {
    sessionId: uuidFrom(dice),
    cwd: `/synthetic/work/${project}`,
    gitBranch: dice.chance(0.5) ? "main" : `change-${dice.between([1, 20])}`,
    version: isOld ? "2.1.100" : "2.1.200",
    isOld,
  };
  function transcript(habits: Habits, start: number, agentId?: string) {
    const writer = new TranscriptLines(dice, prose, session, agentId);
    for (const exchange of exchanges(habits, dice, start)) writer.add(exchange);
    return writer.lines.join("");
  }
  const start = LAST_TIME - dice.between([DAY_MS, DAYS * DAY_MS]);
  const stem = join(project, session.sessionId);
  const files = new Map([[`${stem}.jsonl`, transcript(HABITS, start)]]);
  while (dice.chance(0.5)) {
    const agentId = dice.id("agent");
    const text = transcript(SUBAGENT_HABITS, start + dice.between([10_000, 600_000]), agentId);
    files.set(join(stem, "subagents", `${agentId}.jsonl`), text);
  }
  return files;
}

/** Synthetic Claude Code transcripts of about 10 KB a response. */
export function writeTranscripts(folder: string, bytes: number, seed: number) {
  const dice = new Dice(seed);
  const prose = Array.from({ length: 100_000 }, () => dice.pick(WORDS)).join(" ");
  for (let written = 0; written < bytes; ) {
    for (const [name, text] of sessionFiles(dice, prose)) {
      const path = join(folder, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
      written += Buffer.byteLength(text);
    }
  }
}
