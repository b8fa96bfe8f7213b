import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** The folder of this machine's Claude Code transcripts, if it has one. */
export function historyFolder(): string | undefined {
  const folder = join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "projects");
  return existsSync(folder) ? folder : undefined;
}
