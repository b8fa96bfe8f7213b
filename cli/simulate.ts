import type { Command } from "commander";
import { fitNote, leftOutNote } from "@/lib/analysis/simulate/notes";
import { dollarRange, dollars, percent } from "@/lib/format";
import { reportCommand } from "./command";
import { printTable, say } from "./print";

export function addSimulate(program: Command) {
  const simulate = program.command("simulate").description("Replay your traffic under other settings.");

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
