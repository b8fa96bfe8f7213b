import type { Command } from "commander";
import { fitNote, leftOutNote, windowName } from "@/lib/analysis/plans";
import { dollarRange, dollars, percent } from "@/lib/format";
import { reportCommand } from "./command";
import { printTable, say } from "./print";

export function addSimulate(program: Command) {
  const simulate = program.command("simulate").description("Replay your traffic under other settings.");

  reportCommand(
    simulate,
    "workload",
    "simulation",
    ({ verdict, window, workload, workloads, settings, definition, warnings }) => {
      say(workload && `${workload.name}, in ${windowName(window)}`, verdict, "");
      printTable(
        settings.map((row) => ({ ...row, to: String(row.to) })),
        ["setting", "to", "saving_low_usd", "saving_high_usd"],
      );
      say(...definition.map(({ where, text }) => `${where}:\n${text}\n`), ...warnings);
      if (settings.length === 0) printTable(workloads, ["id", "name", "cost_usd"]);
    },
  );

  reportCommand(simulate, "experiment", "experiment", ({ workload, tasks, cost_usd, arms }) => {
    if (!workload) return say("No workload in these days has both an executor and an advisor with a known cost.");
    say(
      `For ${workload.name}, run ${tasks} tasks in each arm to tell a difference of 10 points. That would cost about ${dollars(cost_usd)}.`,
    );
    for (const { arm, cost_usd: cost, where, request } of arms)
      say("", `${arm}, about ${dollars(cost)}. ${where}:`, request);
  });

  reportCommand(simulate, "caching", "caching", (result) => {
    say(result.verdict, "");
    printTable(
      result.by_model.map((row) => ({ ...row, best: row.conclusive ? row.best : "cannot tell" })),
      ["advisor_model", "calls", "logged_usd", "off_usd", "ttl_5m_usd", "ttl_1h_usd", "best"],
    );
    printTable(result.by_chain_length, ["chain_length", "calls", "off_usd", "saving_5m_usd", "saving_1h_usd"]);
    say(result.model_error && fitNote(result.model_error), leftOutNote(result.left_out), ...result.assumptions);
  });

  reportCommand(simulate, "calculator", "calculator", ({ curve }) =>
    printTable(curve, ["calls", "off_usd", "ttl_5m_usd", "ttl_1h_usd"], { inDetail: true }),
  );

  reportCommand(simulate, "cap", "cap", (result) => {
    say(result.verdict);
    if (result.calls === 0) return;
    say(
      `The advisor cost ${dollars(result.logged_usd)}, and would have cost ${dollarRange(result.cost_low_usd, result.cost_high_usd)}.`,
    );
    say(`${percent(result.input_share)} of its cost is input, which no cap touches.`, "");
    printTable(result.caps_in_use, ["max_tokens", "calls", "truncation_rate", "mean_output_tokens"]);
    say(leftOutNote(result.left_out), ...result.assumptions);
  });

  reportCommand(simulate, "uses", "uses", (result) => {
    say(result.verdict, "");
    if (result.calls === 0) return;
    printTable(result.curve, [
      "limit",
      "max_uses_dropped",
      "max_uses_saving_usd",
      "per_conversation_dropped",
      "per_conversation_saving_usd",
    ]);
    say(leftOutNote(result.left_out), ...result.assumptions);
  });

  reportCommand(simulate, "compaction", "compaction", ({ verdict, curve, assumptions }) => {
    say(verdict, "");
    printTable(curve, ["at_tokens", "cost_low_usd", "cost_high_usd", "compactions_low", "compactions_high"]);
    say(...assumptions);
  });

  reportCommand(simulate, "models", "otherModels", (result) => {
    say(
      result.verdict,
      result.conclusive && `Spend was ${dollars(result.logged_usd)}, and would have been ${dollars(result.cost_usd)}.`,
      "",
    );
    printTable(result.baselines, ["team", "executor_model", "advisor_model", "pair_usd", "alone_usd", "cheaper"]);
    say(...result.warnings, leftOutNote(result.left_out), ...result.assumptions);
  });
}
