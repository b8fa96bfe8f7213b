import type { Command } from "commander";
import { pointRange, rateRange, signedPoints } from "@/lib/analysis/success/wording";
import { unmatchedNote } from "@/lib/ingest/summary";
import { reportCommand } from "./command";
import { printTable, say } from "./print";

export function addSuccess(program: Command) {
  reportCommand(program, "success", "success", (result) => {
    const { findings, arms, comparisons, name, names } = result;
    if (findings.length < 2) say(result.verdict, "");
    else for (const { arm, text } of findings) say(`${arm}:`, text, "");
    if (!name) return say("Add some with: advisor-ledger scores import FILE");
    printTable(
      arms.map((arm) => ({
        ...arm,
        tasks: arm.conversations,
        interval: rateRange([arm.success_low, arm.success_high]),
        turns: arm.turns_per_task,
      })),
      [
        "arm",
        "tasks",
        "unscored",
        "success_rate",
        "interval",
        "cost_per_task_usd",
        "cost_per_success_usd",
        "consult_rate",
        "turns",
        "truncation_rate",
      ],
    );
    printTable(
      comparisons.map((one) => ({
        ...one,
        verdict: one.verdict.replace("_", " "),
        points: `${signedPoints(one.difference)} (${pointRange([one.difference_low, one.difference_high])})`,
      })),
      ["arm", "against", "verdict", "points", "extra_cost_per_task_usd", "more_tasks"],
    );
    const others = names.filter((other) => other.name !== name).map((other) => other.name);
    say(
      `The score is "${name}".${others.length ? ` Choose another with --name: ${others.join(", ")}.` : ""}`,
      result.unmatched_scores > 0 && unmatchedNote(result.unmatched_scores),
      ...result.cautions,
    );
    for (const { baseline, team, why, where, request } of result.missing_baselines)
      say(
        "",
        `Missing baseline${result.teams.length > 1 ? ` for ${team}` : ""}: ${baseline}. ${why}`,
        `${where}:`,
        request,
      );
  });
}
