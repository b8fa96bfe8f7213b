import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { setBudget } from "@/lib/admin/budgets/actions";
import { BUDGET_STATES, eventCounts, knownSpend } from "@/lib/admin/budgets/states";
import { sendNotices } from "@/lib/admin/webhook/notices";
import { dimensionName } from "@/lib/format";
import type { Answer, RawOptions } from "@/lib/reports";
import { act } from "@/workers/in-thread";
import { actionCommand, reportCommand } from "./command";
import { addOptions } from "./flags";
import { printJson, printTable, say, warn } from "./print";

function printBudgets({ budgets, conversation_limits }: Answer<"budgets">) {
  const rows = budgets.map((budget) => ({
    ...budget,
    ceiling: budget.max_truncation_percent === null ? null : `${budget.max_truncation_percent}%`,
    spent_usd: knownSpend(budget),
    forecast_usd: knownSpend(budget) && budget.forecast_usd,
    status: BUDGET_STATES[budget.state].name.toLowerCase(),
  }));
  printTable(rows, [
    "name",
    "month",
    "spent_usd",
    "monthly_usd",
    "forecast_usd",
    "spent_today_usd",
    "daily_usd",
    "on_limit",
    "truncation_rate",
    "ceiling",
    "status",
  ]);
  say(...budgets.flatMap(({ name, notes }) => notes.map((note) => `${name}: ${note}`)));
  for (const { name, reach, events, each, costliest } of budgets)
    say(
      each &&
        `${name}: its figures are those of the costliest ${dimensionName(each)}${costliest ? `, ${costliest}` : ""}.`,
      reach && `${name}: ${reach.text}`,
      ...eventCounts(events).map((text) => `${name}: ${text}.`),
    );
  say(...eventCounts(conversation_limits).map((text) => `Limits on conversations: ${text}.`));
  say(budgets.length === 0 && "No budget is set.");
}

async function alertAndExit({ exceeded, may_exceed }: Answer<"budgets">, { data, server }: RawOptions) {
  if (exceeded || may_exceed) process.exitCode = 1;
  // The exit code speaks of the budgets alone. A server sends its own alerts.
  if (data !== "sample" && !server) for (const error of await sendNotices(await openLedger())) warn(error);
}

function addSet(budget: Command) {
  const command = budget.command("set <name>").description(setBudget.summary);
  const optionsIn = addOptions(command, setBudget.options);
  command.action(async (name: string, flags) => {
    // Only a new budget takes this machine's time zone.
    const exists = (await (await openLedger()).settings.listBudgets()).some((other) => other.name === name.trim());
    const result = await act("setBudget", { ...optionsIn(flags), ...(exists && { tz: flags.tz }) });
    if (flags.json) printJson(result);
    else say(result.message);
  });
}

export function addBudget(program: Command) {
  const budget = program.command("budget").description("Set, list and check budgets.");
  reportCommand(budget, "list", "budgets", printBudgets);
  reportCommand(budget, "check", "budgets", printBudgets, alertAndExit).description(
    "List the budgets and send any alerts that are due. Exits 1 if a budget is exceeded, or may be.",
  );
  reportCommand(budget, "preview <name>", "budgetPreview", ({ verdict, reach, conversations }) => {
    say(verdict, reach?.text, "");
    printTable(conversations, ["conversation", "value", "from_time", "requests", "saving_usd"]);
  });
  addSet(budget);
  actionCommand(budget, "remove <name>", "deleteBudget");

  const webhook = program.command("webhook").description("Choose where alerts and the weekly digest are sent.");
  actionCommand(webhook, "set <url>", "setWebhook");
  actionCommand(webhook, "test", "testWebhook");
  actionCommand(webhook, "digest", "scheduleDigest");
  actionCommand(webhook, "remove", "deleteWebhook");
}
