import { CommanderError } from "commander";
import { closeStores } from "@/db/open";
import { describeError } from "@/lib/errors";
import { bareProgram } from "./bare-program";
import { addImport } from "./local-import";
import { printJson, warn } from "./print";

/** Runs one command line, and leaves its outcome in `process.exitCode`. */
export async function runCommand(args: string[]) {
  try {
    // An import of unchanged files is mostly start-up, and needs none of the reports that the other commands load.
    const isImport = args[0] === "import";
    const program = isImport ? bareProgram() : (await import("./program")).createProgram();
    if (isImport) addImport(program);
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    const isUsage = error instanceof CommanderError;
    const { code, message } = isUsage ? { code: "invalid_request", message: error.message } : describeError(error);
    if (!isUsage || error.exitCode !== 0) {
      if (args.includes("--json")) printJson({ error: { code, message } });
      if (!isUsage) warn(message);
      process.exitCode = code === "invalid_request" || code === "refused" ? 2 : 1;
    }
  } finally {
    await closeStores();
  }
}
