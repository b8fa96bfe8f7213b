import { resolve } from "node:path";
import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { printJson, say } from "./print";

export function addBackup(program: Command) {
  program
    .command("backup <file>")
    .description("Copy the store to a new file. It works while the server runs.")
    .option("--json", "Print the answer as JSON.")
    .action(async (name: string, flags) => {
      const file = resolve(name);
      const { backup, usageDatabase } = await openLedger();
      await backup(file);
      if (flags.json) printJson({ file, clickhouse_database: usageDatabase });
      else if (usageDatabase)
        say(
          `Backed up the settings to ${file}. The usage is in the ClickHouse database ${usageDatabase}, which needs a backup of its own: see docs/clickhouse.md.`,
        );
      else say(`Backed up to ${file}.`);
    });
}
