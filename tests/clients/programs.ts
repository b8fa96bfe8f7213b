import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { ADVISOR, EXECUTOR } from "../support/stand-in";
import { CLIENTS } from "./install";

/** Runs a client with a scratch home, a made-up key and its other traffic off. Resolves to what it printed. */
export async function runClient(box, program, args, env, cwd = box.folder) {
  const running = promisify(execFile)(program, args, {
    cwd,
    timeout: 90_000,
    env: {
      PATH: process.env.PATH,
      HOME: box.folder,
      ANTHROPIC_API_KEY: "made-up",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // Without its feature flags, which it cannot fetch here, Claude Code offers no advisor.
      CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL: "1",
      LITELLM_LOCAL_MODEL_COST_MAP: "True",
      LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
      ...env,
    },
  });
  running.child.stdin.end();
  return (await running).stdout;
}

export const runModule = (box, source, env) =>
  runClient(box, process.execPath, ["--input-type=module", "-e", source], env, CLIENTS);

export function runClaudeCode(box, env, prompt, ...args) {
  const settings = ["--model", EXECUTOR, "--settings", JSON.stringify({ advisorModel: ADVISOR })];
  const claude = join(CLIENTS, "node_modules", ".bin", "claude");
  return runClient(box, claude, ["-p", prompt, ...settings, "--allowedTools", "Agent", ...args], env);
}
