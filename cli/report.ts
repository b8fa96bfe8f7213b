import type { Command } from "commander";
import { counted, dollars, percent } from "@/lib/format";
import type { SpendRow } from "@/lib/reports/spend";
import { reportCommand } from "./command";
import { printTable, say } from "./print";

export function addReport(program: Command) {
  reportCommand(program, "report", "spend", ({ by, rows, total }) => {
    const gaps = total.gaps.map(({ what, why }) => `${what}: ${why}`);
    if (total.responses === 0 && rows.length === 0)
      return say("No responses match this period and these filters.", ...gaps);
    printTable(rows as SpendRow[], [
      ...by,
      "cost_usd",
      "input_tokens",
      "cache_read_tokens",
      "cache_write_tokens",
      "output_tokens",
    ]);
    const isAnyPriced = rows.some((row) => row.cost_usd !== null);
    say(
      `Total ${isAnyPriced ? dollars(total.cost_usd) : "unknown"} for ${counted(total.responses, "response")}.`,
      total.advisor_calls > 0 &&
        `Advisor ${dollars(total.advisor_usd)} (${percent(total.advisor_share)}) in ${counted(total.advisor_calls, "call")}: ${total.truncated_calls} truncated, ${total.failed_calls} failed.`,
      ...gaps,
    );
  });
}
