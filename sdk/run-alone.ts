import type { Command } from "commander";
import { describeError } from "@/lib/errors";

/** Runs one of the light package's commands, with the exit codes of the full one. */
export async function runAlone(command: Command) {
  try {
    await command.exitOverride(({ exitCode }) => process.exit(exitCode && 2)).parseAsync();
  } catch (error) {
    const { code, message } = describeError(error);
    console.error(message);
    process.exitCode = code === "invalid_request" ? 2 : 1;
  }
}
