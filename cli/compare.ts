import type { Command } from "commander";
import { FACTORS } from "@/lib/analysis/compare/factors";
import { dollars, periodName } from "@/lib/format";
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

  reportCommand(program, "changes", "changes", ({ saving_usd, changes, success }) => {
    say(
      changes.length > 0
        ? `Changes of settings saved ${dollars(saving_usd)} in this period.\n`
        : "The logs show no change of settings.",
    );
    printTable(changes, [
      "day",
      "team",
      "change",
      "saving_usd",
      "predicted_saving_low_usd",
      "predicted_saving_high_usd",
      "result",
    ]);
    say(...changes.map(({ change, note }) => note && `${change}: ${note}`));
    printTable(success, ["day", "team", "change", "name", "before_rate", "after_rate", "result"]);
  });
}
