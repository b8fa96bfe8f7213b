import type { Command } from "commander";
import { dollars } from "@/lib/format";
import { statementNotes, statementTotal } from "@/lib/reports/statement-notes";
import { actionCommand, reportCommand } from "./command";
import { printTable, say } from "./print";

export function addTeam(program: Command) {
  const team = program.command("team").description("Assign people, projects and tags to teams.");
  actionCommand(team, "assign <team>", "assignTeam");
  actionCommand(team, "unassign", "unassignTeam");
  reportCommand(team, "list", "teams", ({ rules, unassigned, has_unassigned, unassigned_usd, cost_usd }) => {
    const rows = rules.map((rule) => ({
      ...rule,
      from: rule.from ?? "always",
      note: rule.matches ? "" : "matches nothing yet",
    }));
    printTable(rows, ["team", "filter", "from", "note"]);
    say(rules.length === 0 && "There are no rules.\n");
    say(has_unassigned ? `Unassigned: ${dollars(unassigned_usd)} of ${dollars(cost_usd)}.` : "Nothing is unassigned.");
    printTable(unassigned, ["dimension", "value", "cost_usd"]);
  });

  reportCommand(program, "statement", "statement", (statement) => {
    printTable(
      statement.lines.map((line) => ({ ...line, team: line.team ?? "(unassigned)" })),
      ["team", "responses", "executor_usd", "advisor_usd", "other_usd", "amount_usd"],
    );
    say(`Total ${dollars(statementTotal(statement))}.`, ...statementNotes(statement));
  });
}
