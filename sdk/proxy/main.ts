import { Command } from "commander";
import { describeError } from "@/lib/errors";
import { asProxy } from "./command";

try {
  await asProxy(new Command("advisor-ledger-proxy"))
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .parseAsync();
} catch (error) {
  const { code, message } = describeError(error);
  console.error(message);
  process.exitCode = code === "invalid_request" ? 2 : 1;
}
