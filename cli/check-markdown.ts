import type { Check } from "@/lib/analysis/success/gate";
import { pointRange, rateRange, signedPoints } from "@/lib/analysis/success/wording";
import { count, dollarsInDetail, percent, UNKNOWN } from "@/lib/format";

type Figures = Check["current"];

const SUCCESS_WORDS = { better: "rose", worse: "fell", cannot_tell: "shows no clear change" };

/** For a pull request or a job's summary. It quotes nothing from the logs, so they cannot put markup into it. */
export function checkMarkdown({
  passed,
  verdict,
  failures,
  notes,
  measure,
  baseline,
  current,
  success,
}: Check): string {
  const row = (name: string, cell: (side: Figures) => string) => `| ${name} | ${cell(baseline)} | ${cell(current)} |`;
  const isScored = measure === "cost_per_success";
  const onSuccess =
    success &&
    success.verdict !== "worse" &&
    `Success ${SUCCESS_WORDS[success.verdict]}: ${signedPoints(success.difference)} points (${pointRange([success.difference_low, success.difference_high])})${success.paired_tasks ? `, on ${count(success.paired_tasks)} shared tasks` : ""}.`;
  const scoredRows = [
    row("Success, with its 95% interval", ({ scored }) =>
      scored ? `${percent(scored.success_rate)} (${rateRange([scored.success_low, scored.success_high])})` : UNKNOWN,
    ),
    row("**Cost per success**", ({ scored }) => dollarsInDetail(scored?.cost_per_success_usd)),
  ];
  const table = [
    "| | Baseline | New |",
    "|---|--:|--:|",
    row("Conversations", (side) => count(side.conversations)),
    row("Advisor calls", (side) => count(side.advisor_calls)),
    row("Cost", (side) => dollarsInDetail(side.cost_usd)),
    row(isScored ? "Cost per conversation" : "**Cost per conversation**", (side) =>
      dollarsInDetail(side.cost_per_conversation_usd),
    ),
    ...(isScored ? scoredRows : []),
  ];
  const listOf = (lines: string[]) => lines.map((line) => `- ${line}`).join("\n");
  return [
    `### ${passed ? "✅ Cost check passed" : "❌ Cost check failed"}`,
    failures.length > 1 ? listOf(failures) : verdict,
    onSuccess,
    table.join("\n"),
    listOf(notes),
  ]
    .filter(Boolean)
    .join("\n\n");
}
