import type { Command } from "commander";
import { answer } from "@/workers/in-thread";
import { actionCommand, confirm, reportCommand } from "./command";
import { printProblems } from "./import";
import { printTable, say, sayNextPage } from "./print";

const FIELDS = [
  "id",
  "started_at",
  "status",
  "via",
  "responses_new",
  "responses_known",
  "rejected_count",
  "name",
] as const;

async function confirmRemoval(command: Command) {
  if (command.opts().yes) return;
  const { id, name } = await answer("importDetails", { id: command.args[0] });
  await confirm(`remove import ${id} (${JSON.stringify(name)}) and all that only it stored`);
}

export function addImports(program: Command) {
  const imports = program.command("imports").description("List, show and remove imports.");
  reportCommand(imports, "list", "imports", (result) => {
    printTable(result.imports, [...FIELDS]);
    say(result.imports.length === 0 && "Nothing has been imported.");
    sayNextPage(result.next_cursor);
  });
  reportCommand(imports, "show <id>", "importDetails", (result) => {
    printTable([result], [...FIELDS]);
    say(result.error);
    printProblems(result);
  });
  actionCommand(imports, "remove <id>", "deleteImport")
    .option("--yes", "Do not ask first.")
    .hook("preAction", confirmRemoval);
}
