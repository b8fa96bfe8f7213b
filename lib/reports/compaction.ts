import { COMPACT_AT, NO_QUALITY, wouldHave } from "@/lib/analysis/plans";
import type { Group, Scenario } from "@/lib/analysis/replay";
import {
  COMPACTION,
  compactionsAt,
  costUnder,
  PUBLISHED,
  passesIn,
  savingOf,
  sizesFor,
  sumsOf,
} from "@/lib/analysis/replay";
import { ascending } from "@/lib/collections";
import { count, counted, dollars, sentences } from "@/lib/format";
import { wholeNumber } from "@/lib/options";
import { usd } from "@/lib/usage/pricing/money";
import { loadStart, replayOptions } from "./replay";
import { defineReport } from "./report";

const { leastTrigger } = PUBLISHED.compaction;

export const sizeOption = wholeNumber(
  leastTrigger,
  1_000_000,
  `It must be at least ${count(leastTrigger)}, as the API's trigger must.`,
);

const ASSUMED_SIZES = `A compaction is assumed to read the whole prompt, write ${count(COMPACTION.output)} tokens, and leave the start and ${COMPACTION.kept.map((tokens) => count(tokens)).join(" to ")} more. The model then forgets, and may need more turns.`;

/** The whole spend of some groups by the size at which they compact, on top of other settings. */
export function compactionView(groups: Group[], base: Scenario, size: number) {
  const [logged] = costUnder(groups, base);
  function figuresAt(compact_at: number) {
    const [low, high] = costUnder(groups, { ...base, compact_at }).sort(ascending) as [bigint, bigint];
    const [fewest = 0, most = 0] = compactionsAt(groups, compact_at);
    return {
      at_tokens: compact_at,
      cost_low_usd: usd(low),
      cost_high_usd: usd(high),
      compactions_low: fewest,
      compactions_high: most,
    };
  }
  const figures = figuresAt(size);
  const saving = savingOf(groups, { compact_at: size }, base);
  const unknown = sumsOf(groups).where(
    (kind, { isOnePrompt }) => kind.role === "executor" && !isOnePrompt && !kind.tokenless,
  );
  const times = [...new Set([figures.compactions_low, figures.compactions_high])].map((one) => count(one)).join(" to ");
  const effect = saving.some(Boolean)
    ? `Compacting at ${count(size)} tokens ${wouldHave(saving)}, against ${dollars(usd(logged))}${figures.compactions_high ? `, with ${times} more ${times === "1" ? "compaction" : "compactions"}` : ""}.`
    : `No known prompt would have been compacted at ${count(size)} tokens.`;
  return {
    verdict: sentences(
      logged === 0n ? "Nothing here has a known cost." : effect,
      saving.some(Boolean) &&
        passesIn(groups).length === 0 &&
        "That is the advisor's side alone: the filter leaves out the executor, which pays for the compactions.",
      unknown.rows > 0 &&
        `The logs do not show the prompt's size in ${counted(unknown.rows, "request")}, whose cost stays.`,
    ),
    logged_usd: usd(logged),
    ...figures,
    curve: sizesFor({ compact_at: size }).map(figuresAt),
    assumptions: [ASSUMED_SIZES],
  };
}

export const compaction = defineReport({
  summary: "What compacting earlier would have saved.",
  options: replayOptions.safeExtend({
    at_tokens: sizeOption.default(COMPACT_AT.claude_code).describe("The size of prompt at which a thread compacts."),
  }),
  tables: ["curve"],
  thread: () => "replay",
  async run(ledger, { at_tokens, ...options }) {
    const { groups, base, fields } = await loadStart(ledger, options, { compact_at: at_tokens });
    const view = compactionView(groups, base, at_tokens);
    return { ...fields, ...view, assumptions: [...view.assumptions, NO_QUALITY] };
  },
});
