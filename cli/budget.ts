import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { sendAlerts } from "@/lib/admin/budgets/alerts";
import { describeError } from "@/lib/errors";
import type { Answer, RawOptions } from "@/lib/reports";
import { actionCommand, reportCommand } from "./command";
import { printTable, say, warn } from "./print";

function printBudgets({ budgets }: Answer<"budgets">) {
  const rows = budgets.map((budget) => ({
    ...budget,
    ceiling: budget.max_truncation_percent === null ? null : `${budget.max_truncation_percent}%`,
    status:
      [budget.over_spend && "over budget", budget.over_truncation && "over the ceiling"].filter(Boolean).join(", ") ||
      "within",
  }));
  printTable(rows, [
    "name",
    "month",
    "spent_usd",
    "monthly_usd",
    "forecast_usd",
    "truncation_rate",
    "ceiling",
    "unpriced_responses",
    "status",
  ]);
  say(budgets.length === 0 && "No budget is set.");
}

async function alertAndExit({ exceeded }: Answer<"budgets">, { data }: RawOptions) {
  if (exceeded) process.exitCode = 1;
  // The exit code speaks of the budgets alone.
  if (data !== "sample") await sendAlerts(await openLedger()).catch((error) => warn(describeError(error).message));
}

export function addBudget(program: Command) {
  const budget = program
    .command("budget")
    .description("Set and check monthly budgets. check exits 1 when one is passed.");
  reportCommand(budget, "list", "budgets", printBudgets);
  reportCommand(budget, "check", "budgets", printBudgets, alertAndExit);
  actionCommand(budget, "set <name>", "setBudget");
  actionCommand(budget, "remove <name>", "deleteBudget");

  const webhook = program.command("webhook").description("Set the webhook that budgets report to.");
  actionCommand(webhook, "set <url>", "setWebhook");
  actionCommand(webhook, "test", "testWebhook");
  actionCommand(webhook, "remove", "deleteWebhook");
}
