import * as z from "zod";
import { recommend } from "@/lib/analysis/recommend/recommend";
import { groupRow, simulateCaching } from "@/lib/analysis/simulate/caching";
import { calculateCaching } from "@/lib/analysis/simulate/calculator";
import { simulateCap } from "@/lib/analysis/simulate/cap";
import { LARGEST_LIMIT } from "@/lib/analysis/simulate/limit-sums";
import { PUBLISHED } from "@/lib/analysis/simulate/published";
import { simulateUses } from "@/lib/analysis/simulate/uses";
import { groupBy } from "@/lib/collections";
import { wholeNumber } from "@/lib/options";
import { dataOptions, queryOptions, scopeOf } from "@/lib/query/query";
import { gapList, loadTotal, openGaps } from "@/lib/query/spend";
import type { Rates } from "@/lib/usage/pricing/price-book";
import { hasAdvisorOptions, SIZE_STEPS } from "@/lib/usage/row";
import { loadBasis, loadTraffic, pricedModel, simulatorOptions } from "./replay";
import { defineReport } from "./report";
import { loadTradeOffScorer } from "./success";

export const caching = defineReport({
  summary: "What the advisor would have cost with caching off, at 5m and at 1h.",
  options: simulatorOptions,
  tables: ["by_model", "by_team", "by_chain_length"],
  thread: () => "replay",
  async run(ledger, query) {
    const { basis, fields } = await loadBasis(ledger, query);
    const by_team = [...groupBy(basis.calls, (group) => group.workload.team)]
      .map(([team, own]) => ({
        team: team.name,
        filter: team.filter,
        has_setting: hasAdvisorOptions(team),
        ...groupRow(own),
      }))
      .filter((row) => row.calls > 0)
      .sort((a, b) => b.calls - a.calls);
    const result = simulateCaching(basis);
    // The sample was made by the replay's own rule, so it is no check on it.
    return { ...fields, ...result, model_error: query.data === "sample" ? null : result.model_error, by_team };
  },
});

export const calculator = defineReport({
  summary: "The caching curves of a made-up conversation. It needs no logs.",
  options: dataOptions.extend({
    model: z.string().default("claude-opus-5-5").describe("The advisor."),
    first_prompt: wholeNumber(1, 1_000_000).default(20_000).describe("Tokens in the first call's prompt."),
    growth: wholeNumber(0, 1_000_000).default(10_000).describe("Tokens added before each later call."),
    gap_seconds: wholeNumber(1, 86_400).default(120).describe("Seconds between calls."),
  }),
  tables: ["curve"],
  async run({ book }, { model: name, first_prompt, growth, gap_seconds }) {
    const model = pricedModel(book, name);
    const ratesAt = (prompt: number) =>
      book.ratesOf({ role: "advisor", model, promptOver: SIZE_STEPS.find((step) => prompt > step) }, null) as Rates;
    const shape = {
      firstPrompt: first_prompt,
      growth,
      gapMs: gap_seconds * 1000,
      minCachedPrompt: book.minCachedPrompt(model),
      ratesAt,
    };
    return { model, first_prompt, growth, gap_seconds, ...calculateCaching(shape) };
  },
});

export const cap = defineReport({
  summary: "What the advisor would have cost under a max_tokens cap, as a range.",
  options: simulatorOptions.safeExtend({
    max_tokens: wholeNumber(PUBLISHED.smallestCap, 1_000_000, `The API refuses a cap under ${PUBLISHED.smallestCap}.`)
      .default(PUBLISHED.suggestedCap)
      .describe("The cap to try."),
  }),
  tables: ["curve", "histogram", "caps_in_use"],
  thread: () => "replay",
  async run(ledger, query) {
    const { basis, fields } = await loadBasis(ledger, query);
    return { ...fields, ...simulateCap(basis, query.max_tokens) };
  },
});

export const uses = defineReport({
  summary: "What fewer advisor calls would have saved.",
  options: simulatorOptions.safeExtend({
    max_uses: wholeNumber(1, LARGEST_LIMIT)
      .optional()
      .describe(`Calls a turn. With neither limit, ${PUBLISHED.callsPerTask[0]}.`),
    per_conversation: wholeNumber(1, LARGEST_LIMIT).optional().describe("Calls a conversation."),
  }),
  tables: ["curve"],
  thread: () => "replay",
  async run(ledger, { max_uses, per_conversation, ...query }) {
    const limits = {
      maxUses: max_uses ?? (per_conversation ? undefined : PUBLISHED.callsPerTask[0]),
      perConversation: per_conversation,
    };
    const { basis, fields } = await loadBasis(ledger, query, limits.maxUses);
    return { ...fields, ...simulateUses(basis, limits) };
  },
});

export const recommendations = defineReport({
  summary: "One plan for each workload: its faults, its free wins with their saving, and trade-offs to try.",
  options: queryOptions,
  tables: ["recommendations", "plans", "without_recommendation", "ruled_out"],
  thread: () => "replay",
  run: async (ledger, query) => ({
    ...scopeOf(query),
    ...recommend(
      await loadTraffic(ledger, query),
      gapList(openGaps(await loadTotal(ledger, query))),
      await loadTradeOffScorer(ledger, query),
    ),
  }),
});
