import { CommanderError } from "commander";
import { closeStores } from "@/db/open";
import { describeError } from "@/lib/errors";
import { bareProgram } from "./bare-program";
import { addImport } from "./local-import";
import { printJson, warn } from "./print";

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  // An import of unchanged files is mostly start-up, and needs none of the reports that the other commands load.
  const isImport = process.argv[2] === "import";
  const program = isImport ? bareProgram() : (await import("./program")).createProgram();
  if (isImport) addImport(program);
  await program.parseAsync();
} catch (error) {
  const isUsage = error instanceof CommanderError;
  const { code, message } = isUsage ? { code: "invalid_request", message: error.message } : describeError(error);
  if (!isUsage || error.exitCode !== 0) {
    if (process.argv.includes("--json")) printJson({ error: { code, message } });
    if (!isUsage) warn(message);
    process.exitCode = code === "invalid_request" || code === "refused" ? 2 : 1;
  }
} finally {
  await closeStores();
}
