import type { Command } from "commander";
import { effectOf } from "@/lib/analysis/recommend/effect";
import { dollars } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { reportCommand } from "./command";
import { say } from "./print";

type Step = Answer<"recommendations">["recommendations"][number];

const indented = (...lines: string[]) => lines.join("\n").replace(/^/gm, "   ");

const LABELS = { fault: "Fault", free_win: "Free win", trade_off: "Trade-off to test" };

function describe(step: Step): string {
  const effect = effectOf(step);
  const lines = [
    ...(effect ? [`${effect.headline} (${effect.logged}).`] : []),
    step.evidence,
    step.risk,
    ...(step.quality_evidence ? [step.quality_evidence] : []),
    ...(step.type === "free_win" ? [] : [`${step.change_where}:`, step.change]),
  ];
  return indented(`${LABELS[step.type]}: ${step.title}`, indented(...lines));
}

export function addRecommend(program: Command) {
  reportCommand(program, "recommend", "recommendations", ({ verdict, plans, recommendations, ruled_out }) => {
    say(verdict);
    for (const [index, plan] of plans.entries()) {
      const steps = recommendations.filter((step) => step.plan === plan.id);
      const saving = Number(plan.monthly_saving_usd) ? `: saves ${dollars(plan.monthly_saving_usd)} a month` : "";
      say(
        "",
        `${index + 1}. ${plan.workload}${saving}`,
        ...steps.filter((step) => step.type !== "trade_off").map(describe),
        ...plan.definition.map(({ where, text }) => indented(`${where}:`, indented(text))),
        ...steps.filter((step) => step.type === "trade_off").map(describe),
      );
    }
    for (const { workload, title, quality_evidence } of ruled_out)
      say("", `Ruled out for ${workload}: ${title}. ${quality_evidence}`);
    say(
      plans.some((plan) => plan.trade_offs > 0) &&
        "\nEach trade-off comes on top of its plan. They overlap, so do not add them up, and they can change the answers.",
    );
  });
}
