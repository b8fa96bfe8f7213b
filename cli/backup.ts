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
      await (await openLedger()).backup(file);
      if (flags.json) printJson({ file });
      else say(`Backed up to ${file}.`);
    });
}
