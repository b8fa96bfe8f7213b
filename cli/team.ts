import { createReadStream } from "node:fs";
import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { atTerminal, noteChange } from "@/lib/admin/audit";
import { TEAMS_FILE_SUMMARY } from "@/lib/admin/teams/actions";
import { dollars } from "@/lib/format";
import { actionCommand, reportCommand } from "./command";
import { printJson, printTable, say } from "./print";

export function addTeam(program: Command) {
  const team = program.command("team").description("Assign people, projects and tags to teams.");
  actionCommand(team, "assign <team>", "assignTeam");
  actionCommand(team, "unassign", "unassignTeam");
  actionCommand(team, "merge <team> <into>", "mergeTeam");
  team
    .command("import <file>")
    .description(`${TEAMS_FILE_SUMMARY} Give - to read standard input.`)
    .option("--json", "Print the answer as JSON.")
    .action(async (file: string, flags) => {
      const [ledger, { importTeams }] = [await openLedger(), await import("@/lib/admin/teams/file")];
      const stored = await importTeams(ledger, file === "-" ? process.stdin : createReadStream(file));
      await noteChange(ledger, atTerminal(), "importTeams", { rule: stored.changed });
      if (flags.json) printJson(stored);
      else say(stored.message);
    });
  reportCommand(team, "list", "teams", ({ rules, unassigned, has_unassigned, unassigned_usd, cost_usd }) => {
    const rows = rules.map((rule) => ({
      ...rule,
      filter: rule.value === null ? `${rule.dimension}=(forgotten)` : rule.filter,
      from: rule.from ?? "always",
      note: rule.matches ? "" : "matches nothing yet",
    }));
    printTable(rows, ["team", "filter", "from", "note"]);
    say(rules.length === 0 && "There are no rules.\n");
    say(has_unassigned ? `Unassigned: ${dollars(unassigned_usd)} of ${dollars(cost_usd)}.` : "Nothing is unassigned.");
    printTable(unassigned, ["dimension", "value", "cost_usd"]);
  });
}
