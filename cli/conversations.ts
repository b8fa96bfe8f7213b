import type { Command } from "commander";
import { counted, dollars } from "@/lib/format";
import { reportCommand } from "./command";
import { printTable, say, sayNextPage } from "./print";

export function addConversations(program: Command) {
  reportCommand(program, "conversations", "conversations", ({ conversations, next_cursor }) => {
    printTable(conversations, [
      "conversation",
      "team",
      "cost_usd",
      "advisor_share",
      "advisor_calls",
      "truncated_calls",
      "failed_calls",
      "labels",
    ]);
    say(conversations.length === 0 && "No conversations.");
    sayNextPage(next_cursor);
  });

  reportCommand(program, "conversation <id>", "conversation", ({ timeline, cost_usd, advisor_usd, advisor_calls }) => {
    printTable(
      timeline,
      [
        "time",
        "role",
        "model",
        "prompt_tokens",
        "output_tokens",
        "outcome",
        "miss_cause",
        "gap_ms",
        "cost_usd",
        "cumulative_usd",
      ],
      { inDetail: true },
    );
    say(
      `Total ${dollars(cost_usd)}, of which ${dollars(advisor_usd)} is the advisor's in ${counted(advisor_calls, "call")}.`,
    );
  });
}
