import type { Command } from "commander";
import { effectOf, STATE_NAMES, windowName } from "@/lib/analysis/plans";
import { dollars, listed } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { actionCommand, reportCommand } from "./command";
import { say } from "./print";

type Step = Answer<"recommendations">["recommendations"][number];

const indented = (...lines: string[]) => lines.join("\n").replace(/^/gm, "   ");

const LABELS = { fault: "Fault", free_win: "Free win", trade_off: "Trade-off to test" };

function savingText(step: Parameters<typeof effectOf>[0]) {
  const effect = effectOf(step);
  return effect ? [`${effect.headline}${effect.isMonthly ? ` (${effect.logged} in these days)` : ""}.`] : [];
}

function describe(step: Step): string {
  const lines = [
    ...savingText(step),
    step.evidence,
    step.risk,
    ...(step.quality_evidence ? [step.quality_evidence] : []),
    `${step.change_where}:`,
    step.change,
  ];
  return indented(
    `${step.is_guess ? "If nobody waits for it" : LABELS[step.type]}: ${step.title} (${step.id})`,
    indented(...lines),
  );
}

export function addRecommend(program: Command) {
  reportCommand(
    program,
    "recommend",
    "recommendations",
    ({ verdict, window, plans, recommendations, other_steps, ruled_out, idle, without_recommendation }) => {
      say(verdict, window.from && `This replays ${windowName(window)}.`);
      for (const [index, plan] of plans.entries()) {
        const steps = recommendations.filter((step) => step.plan === plan.id);
        const saving = Number(plan.monthly_saving_usd) ? `: saves ${dollars(plan.monthly_saving_usd)} a month` : "";
        say("", `${index + 1}. ${plan.workload}${saving}`);
        if (plan.fleet_step)
          say(
            describe({
              ...(steps[0] as Step),
              ...plan.fleet_step,
              id: steps.map(({ id }) => id).join(", "),
              evidence: `It applies to ${listed(steps.map((step) => step.workload))}.`,
            }),
          );
        else say(...steps.map(describe));
      }
      say(other_steps.length + ruled_out.length + idle.length > 0 && " ");
      for (const step of other_steps)
        say(
          [
            `${STATE_NAMES[step.state]} for ${step.workload}: ${step.title}.`,
            ...savingText(step),
            step.set_aside_reason ? `The reason: ${step.set_aside_reason}` : "",
          ].join(" "),
        );
      for (const { workload, title, quality_evidence } of ruled_out)
        say(`Ruled out for ${workload}: ${title}. ${quality_evidence}`);
      for (const { workload, reason } of without_recommendation)
        say(reason === "cannot_judge" && `Cannot judge ${workload}: some of its cost is unknown.`);
      for (const { workload, from, to } of idle)
        say(`${workload} did not run in these days. Try --from ${from} --to ${to}.`);
      say(
        plans.some((plan) => plan.trade_offs > 0) &&
          "\nEach trade-off comes on top of its plan. They overlap, so do not add them up, and they can change the answers.",
      );
    },
  );

  const step = program.command("step").description("Set a step of a plan aside, or put it back.");
  actionCommand(step, "set-aside <id>", "setAside");
  actionCommand(step, "reopen <id>", "reopenStep");
}
