import { createReadStream } from "node:fs";
import type { Command } from "commander";
import { openLedger } from "@/db/open";
import { atTerminal, noteChange } from "@/lib/admin/audit";
import { billFileOptions } from "@/lib/admin/bill/cells";
import { billDetails } from "@/lib/admin/bill/charges";
import { parseOptions } from "@/lib/options";
import { actionCommand, reportCommand } from "./command";
import { addOptions } from "./flags";
import { printJson, printTable, say } from "./print";

export function addBill(program: Command) {
  const bill = program.command("bill").description("Check logged spend against Anthropic's cost report.");

  const importing = bill
    .command("import <file>")
    .description("Import the CSV of the Console's cost report. Give - to read standard input.");
  const optionsIn = addOptions(importing, billFileOptions);
  importing.action(async (file: string, flags) => {
    const options = parseOptions(billFileOptions, optionsIn(flags));
    const { importConsoleCsv } = await import("@/lib/admin/bill/console-csv");
    const stored = await importConsoleCsv(
      await openLedger(),
      file === "-" ? process.stdin : createReadStream(file),
      options,
    );
    await noteChange(await openLedger(), atTerminal(), "importBill", billDetails(stored));
    if (flags.json) printJson(stored);
    else say(stored.message);
  });

  actionCommand(bill, "fetch", "fetchBill");
  reportCommand(bill, "show", "bill", ({ verdict, gaps, rows }) => {
    printTable(rows, ["day", "model", "billed_usd", "logged_usd", "difference_usd", "coverage", "reasons"]);
    say(verdict, ...gaps.map(({ what, why }) => `${what}: ${why}`));
  });
  actionCommand(bill, "mark-subscription", "markSubscription");
  actionCommand(bill, "unmark-subscription", "unmarkSubscription");
  actionCommand(bill, "clear", "clearBill");
}
