import type { Command } from "commander";
import { effectOf } from "@/lib/analysis/recommend/effect";
import { reportCommand } from "./command";
import { say } from "./print";

export function addRecommend(program: Command) {
  reportCommand(program, "recommend", "recommendations", ({ verdict, recommendations }) => {
    say(verdict);
    for (const [index, one] of recommendations.entries()) {
      const effect = effectOf(one);
      const details = [
        `${effect ? `${effect.verb} ${effect.amount}` : "No saving can be computed"}; ${one.confidence} confidence.`,
        one.evidence,
        `Risk: ${one.risk}`,
        `${one.change_where}:`,
        one.change,
      ];
      say("", `${index + 1}. ${one.title} (${one.workload})`, details.join("\n").replace(/^/gm, "   "));
    }
    say(
      recommendations.length > 1 &&
        "\nSavings overlap, so do not add them up. None predicts the quality of the answers.",
    );
  });
}
