import type { Command } from "commander";
import { FACTORS } from "@/lib/analysis/compare/factors";
import { periodName } from "@/lib/format";
import { reportCommand } from "./command";
import { printTable, say } from "./print";

export function addCompare(program: Command) {
  reportCommand(program, "compare", "compare", (comparison) => {
    const { verdict, caveats, no_comparison, baseline, current, drivers, advisor_verdict, parts, teams, tz } =
      comparison;
    say(verdict, ...caveats, "");
    if (no_comparison) return;
    const sides = [baseline, current].map((side) => ({
      ...side,
      side: [periodName(side.from, side.to), tz, ...side.filter].join(" · "),
    }));
    printTable(sides, ["side", "cost_usd", "executor_usd", "advisor_usd", "responses", "hit_rate", "advisor_calls"]);
    printTable(drivers, ["name", "change_usd", ...FACTORS.map((factor) => `${factor}_usd` as const)]);
    if (baseline.priced_calls + current.priced_calls === 0) return;
    say(advisor_verdict, "");
    printTable(parts, ["part", "change_usd"]);
    printTable(teams, ["team", "baseline_usd", "current_usd", "change_usd", "main_cause"]);
  });

  reportCommand(program, "changes", "changes", ({ changes, success }) => {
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
    printTable(success, ["day", "team", "change", "name", "before_rate", "after_rate", "result"]);
  });
}
