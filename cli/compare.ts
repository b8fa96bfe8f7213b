import type { Command } from "commander";
import { periodName } from "@/lib/format";
import { reportCommand } from "./command";
import { printTable, say } from "./print";

export function addCompare(program: Command) {
  reportCommand(
    program,
    "compare",
    "compare",
    ({ verdict, caveats, no_comparison, baseline, current, parts, teams, tz }) => {
      say(verdict, ...caveats, "");
      if (no_comparison) return;
      const sides = [baseline, current].map((side) => ({
        ...side,
        side: [periodName(side.from, side.to), tz, ...side.filter].join(" · "),
      }));
      printTable(sides, [
        "side",
        "cost_usd",
        "advisor_usd",
        "conversations",
        "advisor_calls",
        "per_conversation_usd",
        "per_call_usd",
      ]);
      printTable(parts, ["part", "change_usd"]);
      printTable(teams, ["team", "baseline_usd", "current_usd", "change_usd", "main_cause"]);
    },
  );

  reportCommand(program, "changes", "changes", ({ changes }) => {
    printTable(
      changes,
      [
        "day",
        "team",
        "change",
        "per_call_before_usd",
        "predicted_low_usd",
        "predicted_high_usd",
        "per_call_after_usd",
        "result",
      ],
      { inDetail: true },
    );
    say(changes.length === 0 && "The logs show no change of advisor, caching or cap.");
  });
}
