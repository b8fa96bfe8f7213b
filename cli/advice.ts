import type { Command } from "commander";
import { count, counted, dollars, percent, timeName } from "@/lib/format";
import { actionCommand, reportCommand } from "./command";
import { printTable, say, sayNextPage } from "./print";

export function addAdvice(program: Command) {
  reportCommand(program, "advice", "advice", ({ calls, tz, next_cursor }) => {
    const rows = calls.map((call) => ({
      ...call,
      time: timeName(call.time, tz),
      why: call.evidence ?? call.error_code ?? (call.unmetered ? "unmetered" : ""),
    }));
    printTable(
      rows,
      ["time", "response_id", "advisor_model", "outcome", "why", "output_tokens", "max_tokens", "cost_usd"],
      { inDetail: true },
    );
    say(calls.length === 0 && "No advisor calls.");
    sayNextPage(next_cursor);
  });

  reportCommand(program, "outcomes", "outcomes", ({ total, by_model, by_cap, errors }) => {
    if (total.calls === 0) return say("No advisor calls.");
    const rates = [
      "calls",
      "truncated_calls",
      "truncation_rate",
      "failed_calls",
      "failure_rate",
      "unknown_calls",
    ] as const;
    say(
      `Of ${counted(total.calls, "call")}, ${count(total.truncated_calls)} were truncated (${percent(total.truncation_rate)}), costing ${dollars(total.truncated_usd)}.`,
      "",
    );
    printTable(by_model, ["advisor_model", ...rates]);
    printTable(by_cap, ["max_tokens", ...rates]);
    printTable(errors, ["error_code", "calls", "what_to_do"]);
  });

  reportCommand(program, "patterns", "patterns", ({ by_pair, by_effort, by_workload, published }) => {
    say(by_pair.length === 0 && "No advisor calls.");
    const figures = [
      "calls",
      "consult_rate",
      "calls_per_conversation",
      "median_first_call_turn",
      "mean_output_tokens",
      "median_wait_ms",
    ] as const;
    printTable(by_pair, ["executor_model", "advisor_model", ...figures]);
    printTable(by_effort, ["effort", ...figures]);
    printTable(by_workload, [
      "workload",
      "writing_conversations",
      "before_first_write_share",
      "after_last_write_share",
      "p95_wait_ms",
      "median_wait_share",
    ]);
    say(
      `Anthropic publishes ${published.calls_per_conversation.join("–")} calls a task, of ${published.output_tokens.join("–")} output tokens.`,
    );
  });

  actionCommand(program, "write-tools [tools]", "setWriteTools");

  reportCommand(program, "response <id>", "response", ({ charges, cost_usd, origins }) => {
    printTable(charges, ["iteration", "role", "model", "item", "count", "rate_usd", "cost_usd"], { inDetail: true });
    say(`Total ${dollars(cost_usd)}. Rates are per million tokens.`, "");
    printTable(origins, ["import_id", "file", "line"]);
  });
}
