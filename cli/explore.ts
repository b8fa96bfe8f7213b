import type { Command } from "commander";
import { count, periodName } from "@/lib/format";
import type { ExploreRow } from "@/lib/reports/explore";
import { reportCommand } from "./command";
import { printTable, say, sayNextPage } from "./print";

export function addExplore(program: Command) {
  reportCommand(program, "explore", "explore", ({ by, rows, row_count, total, comparison, next_cursor }) => {
    if (rows.length === 0) return say("Nothing matches this period, these filters and this search.");
    printTable(rows as ExploreRow[], [
      ...by,
      "cost_usd",
      "executor_usd",
      "advisor_usd",
      ...(comparison ? ["change_usd"] : []),
      "per_conversation_usd",
      "hit_rate",
      "truncation_rate",
    ]);
    say(`${count(rows.length)} of ${count(row_count)} rows.`, ...total.gaps.map(({ what, why }) => `${what}: ${why}`));
    if (comparison) {
      const [current, baseline] = [comparison.current, comparison.baseline].map(({ from, to }) => periodName(from, to));
      say(comparison.no_comparison ?? `The change is that of ${current} against ${baseline}.`, ...comparison.caveats);
    }
    sayNextPage(next_cursor);
  });
}
