import { Command } from "commander";
import packageJson from "@/package.json" with { type: "json" };

export function programWith(commands: ((program: Command) => void)[]): Command {
  const program = new Command("advisor-ledger")
    .description(packageJson.description)
    .version(packageJson.version)
    .exitOverride();
  for (const add of commands) add(program);
  return program;
}
