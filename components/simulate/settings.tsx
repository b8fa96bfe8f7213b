import type { TextParam } from "@/components/shell/search-params";
import type { View } from "@/components/shell/view";
import { LIMITS_TRIED } from "@/lib/analysis/replay";
import { count } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { hasAdvisorOptions } from "@/lib/usage/row";
import { CACHING_NAMES } from "./caching-names";
import { modelChoices } from "./calculator";
import { ParamSelect } from "./controls";

type Choices = [value: string, name: string][];
type Simulation = Answer<"simulation">;

/** The simulator's controls, by their option. */
export const SETTING_NAMES = {
  mended: "Start of the prompt",
  executor_cache: "Executor's cache",
  subagent_cache: "Subagents' cache",
  caching: "Advisor caching",
  max_tokens: "Advice cap (max_tokens)",
  max_uses: "Calls a turn (max_uses)",
  per_conversation: "Calls a conversation",
  executor: "Executor",
  advisor: "Advisor",
  batch: "Message Batches",
  alone: "One model alone",
  compact_at: "Compact at (tokens)",
} satisfies Partial<Record<TextParam, string>>;

/** A workload with no advisor has one model, which needs no name for its role. */
export const settingNamesFor = ({ cap }: Simulation) =>
  cap ? SETTING_NAMES : { ...SETTING_NAMES, executor_cache: "Prompt cache", executor: "Model" };

const numbers = (values: readonly number[]): Choices => values.map((value) => [String(value), count(value)]);

/** The settings that this workload has. Each starts as logged. */
export async function Settings({ view, result }: { view: View; result: Simulation }) {
  const { logged, workload, cap, compaction } = result;
  const [models, ttls, limits] = [await modelChoices(view), Object.entries(CACHING_NAMES), numbers(LIMITS_TRIED)];
  const hasTool = cap && workload && hasAdvisorOptions(workload);
  const choices: Record<keyof typeof SETTING_NAMES, Choices | false | null> = {
    mended: [["true", "Never changes"]],
    executor_cache: "executor_cache" in logged && ttls,
    subagent_cache: "subagent_cache" in logged && ttls,
    caching: hasTool && ttls,
    max_tokens: hasTool && numbers(cap.curve.map(({ max_tokens }) => max_tokens)),
    max_uses: hasTool && limits,
    per_conversation: hasTool && limits,
    executor: models,
    advisor: cap && models,
    batch: workload !== null && hasAdvisorOptions(workload) && [["true", "Send as batches"]],
    alone: cap && [
      ["executor", "The executor"],
      ["advisor", "The advisor's model"],
    ],
    compact_at: compaction && numbers(compaction.curve.map(({ at_tokens }) => at_tokens)),
  };
  return (
    <div className="grid grid-cols-2 items-end gap-x-4 gap-y-3 md:grid-cols-4">
      {(Object.keys(SETTING_NAMES) as (keyof typeof SETTING_NAMES)[]).map((name) => {
        const [own, was, chosen] = [choices[name] || [], logged[name], view.params[name]];
        const typed: Choices = chosen && !own.some(([value]) => value === chosen) ? [[chosen, chosen]] : [];
        const asLogged = was ? `As logged (${typeof was === "number" ? count(was) : was})` : "As logged";
        return (
          own.length + typed.length > 0 && (
            <ParamSelect
              key={name}
              param={name}
              label={settingNamesFor(result)[name]}
              choices={[["", asLogged], ...own, ...typed]}
            />
          )
        );
      })}
    </div>
  );
}
