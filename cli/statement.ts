import type { Command } from "commander";
import { dollars } from "@/lib/format";
import { changeSentence, chargeName, PAYER_NAMES, statementNotes, statementTotal } from "@/lib/reports/statement-notes";
import { actionCommand, reportCommand } from "./command";
import { printTable, say } from "./print";

export function addStatement(program: Command) {
  reportCommand(program, "statement", "statement", (statement) => {
    const parts = ["executor_usd", "advisor_usd", "other_usd"] as const;
    printTable(
      statement.charges.map((charge) => ({ ...charge, team: chargeName(charge) })),
      ["team", ...parts, ...(statement.unlogged.length > 0 ? (["unlogged_usd"] as const) : []), "charged_usd"],
    );
    say(
      `Total ${dollars(statementTotal(statement))}.`,
      changeSentence(statement) ?? false,
      ...statement.apart.map(
        ({ paid_by, team, cost_usd }) =>
          `Apart, ${PAYER_NAMES[paid_by]}: ${team ?? "unassigned"} ${dollars(cost_usd)}.`,
      ),
      ...statementNotes(statement),
    );
  });

  const month = program.command("month").description("Close a month's statement, or reopen it.");
  actionCommand(month, "close <month>", "closeMonth");
  actionCommand(month, "reopen <month>", "reopenMonth");
}
