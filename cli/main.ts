import { CommanderError } from "commander";
import { closeStores } from "@/db/open";
import { describeError } from "@/lib/errors";
import { printJson, warn } from "./print";
import { createProgram } from "./program";

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  await createProgram().parseAsync();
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
