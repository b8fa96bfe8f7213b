import type { Command } from "commander";
import { fitNote } from "@/lib/analysis/plans";
import { counted } from "@/lib/format";
import { reportCommand } from "./command";
import { printTable, say } from "./print";

export function addCache(program: Command) {
  reportCommand(
    program,
    "cache",
    "cache",
    ({ verdict, hit_rate, unpriced_misses, causes, workloads, replay, settings }) => {
      say(
        verdict,
        unpriced_misses > 0 && `That leaves out ${counted(unpriced_misses, "miss", "misses")} on models with no price.`,
      );
      if (hit_rate === null) return;
      say("");
      printTable(causes, ["cause", "misses", "missed_tokens", "cost_usd"]);
      printTable(workloads, ["team", "executor_model", "hit_rate", "executor_usd", "wasted_usd", "main_cause"]);
      say(replay.verdict, "");
      printTable(settings, [
        "workload",
        "agent",
        "today",
        "logged_usd",
        "off_usd",
        "ttl_5m_usd",
        "ttl_1h_usd",
        "advice",
        "saving_usd",
      ]);
      say(replay.fit && fitNote(replay.fit, settings));
    },
  );
}
