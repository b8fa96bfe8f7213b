import * as z from "zod";
import { recommend } from "@/lib/analysis/recommend/recommend";
import { costRow, simulateCaching } from "@/lib/analysis/simulate/caching";
import { calculateCaching } from "@/lib/analysis/simulate/calculator";
import { simulateCap } from "@/lib/analysis/simulate/cap";
import { PUBLISHED } from "@/lib/analysis/simulate/published";
import { simulateUses } from "@/lib/analysis/simulate/uses";
import { workloadFinder } from "@/lib/analysis/simulate/workload";
import { groupBy } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { wholeNumber } from "@/lib/options";
import { dataOptions, queryOptions, scopeOf } from "@/lib/query/query";
import type { Rates } from "@/lib/usage/pricing/price-book";
import { hasAdvisorOptions, SIZE_STEPS } from "@/lib/usage/row";
import { loadTraffic } from "./replay";
import { defineReport } from "./report";

export const caching = defineReport({
  summary: "What the advisor would have cost with caching off, at 5m and at 1h.",
  options: queryOptions,
  tables: ["by_model", "by_team", "by_chain_length"],
  thread: () => "replay",
  async run(ledger, query) {
    const traffic = await loadTraffic(ledger, query);
    const workloadOf = workloadFinder(ledger.book);
    const by_team = [...groupBy(traffic.priced, (call) => workloadOf(call).team)]
      .sort((a, b) => b[1].length - a[1].length)
      .map(([team, calls]) => ({
        team: team.name,
        filter: team.filter,
        has_setting: hasAdvisorOptions(team),
        ...costRow(calls),
      }));
    return { ...scopeOf(query), ...simulateCaching(traffic), by_team };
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
  async run({ book }, { model, first_prompt, growth, gap_seconds }) {
    if (!book.priceOf(model, null)) throw new LedgerError("refused", `${model} has no price. Add one under Settings.`);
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
  options: queryOptions.safeExtend({
    max_tokens: wholeNumber(PUBLISHED.smallestCap, 1_000_000, `The API refuses a cap under ${PUBLISHED.smallestCap}.`)
      .default(PUBLISHED.suggestedCap)
      .describe("The cap to try."),
  }),
  tables: ["curve", "histogram", "caps_in_use"],
  thread: () => "replay",
  run: async (ledger, query) => ({
    ...scopeOf(query),
    ...simulateCap(await loadTraffic(ledger, query), query.max_tokens),
  }),
});

export const uses = defineReport({
  summary: "What fewer advisor calls would have saved.",
  options: queryOptions.safeExtend({
    max_uses: wholeNumber(1, 1000)
      .optional()
      .describe(`Calls a turn. With neither limit, ${PUBLISHED.callsPerTask[0]}.`),
    per_conversation: wholeNumber(1, 1000).optional().describe("Calls a conversation."),
  }),
  tables: ["curve"],
  thread: () => "replay",
  async run(ledger, { max_uses, per_conversation, ...query }) {
    const limits = {
      maxUses: max_uses ?? (per_conversation ? undefined : PUBLISHED.callsPerTask[0]),
      perConversation: per_conversation,
    };
    return { ...scopeOf(query), ...simulateUses(await loadTraffic(ledger, query), limits) };
  },
});

export const recommendations = defineReport({
  summary: "What to change, ranked by the dollars at stake.",
  options: queryOptions,
  tables: ["recommendations", "without_recommendation"],
  thread: () => "replay",
  run: async (ledger, query) => ({ ...scopeOf(query), ...recommend(await loadTraffic(ledger, query)) }),
});
