import * as z from "zod";
import { cacheAdvice, MIN_REQUESTS, NO_QUALITY, plan, wouldHave } from "@/lib/analysis/plans";
import type { Caching, CachingCosts, Group, Range, Scenario, Sums, Workload } from "@/lib/analysis/replay";
import {
  breakEven,
  byCaching,
  callsIn,
  chainsOfLength,
  cheapest,
  costsByRule,
  costsOfChain,
  countCalls,
  LONGEST_CHAIN_SHOWN,
  PUBLISHED,
  savingOf,
  sumsOf,
} from "@/lib/analysis/replay";
import { dayAt } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import { counted } from "@/lib/format";
import { wholeNumber } from "@/lib/options";
import { dataOptions } from "@/lib/query/query";
import type { Money } from "@/lib/usage/pricing/money";
import { shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import type { Rates } from "@/lib/usage/pricing/price-book";
import { hasAdvisorOptions, SIZE_STEPS } from "@/lib/usage/row";
import { callFields, NO_CALLS, toolFields } from "./call-fields";
import { loadStart, pricedModel, replayOptions, withoutSettings } from "./replay";
import { defineReport } from "./report";

/** A replay of requests that really were cached fits when it is this close to their logged cost. */
const FIT_TOLERANCE = 0.15;

export function fitFields(logged: Money, simulated: Money) {
  const error = shareOf(simulated - logged, logged);
  return { fits: Math.abs(error ?? 0) <= FIT_TOLERANCE, logged_usd: usd(logged), simulated_usd: usd(simulated), error };
}

const costFields = (costs: CachingCosts) => ({
  off_usd: usd(costs.off),
  ttl_5m_usd: usd(costs["5m"]),
  ttl_1h_usd: usd(costs["1h"]),
});

export const costRow = (priced: Sums) => ({
  calls: priced.rows,
  logged_usd: usd(priced.cost()),
  ...costFields(costsByRule(priced)),
  best: cheapest(costsByRule(priced)),
});

/** Where most calls have no known conversation, each stands alone and `off` wins by construction. */
const canTell = (calls: Group[]) =>
  countCalls(calls, "known") > 0 && 2 * countCalls(calls, "known") >= sumsOf(calls).priced().rows;

const groupRow = (calls: Group[]) => ({ ...costRow(sumsOf(calls).priced()), conclusive: canTell(calls) });

/** The verdict comes from the same rule as the plans' caching step, so that the two never disagree. */
function verdictOnCaching(workloads: Workload[], calls: Group[], today: string): string {
  const priced = sumsOf(calls).priced();
  if (priced.rows === 0) return NO_CALLS;
  const steps = plan(workloads, { window: { days: 0, today } }, [cacheAdvice]);
  const open = steps.filter(({ state }) => state === "open");
  const [first] = open.length > 0 ? open : steps;
  const saved = wouldHave(
    [0, 1].map(() => sumMoney(open.length > 0 ? open : steps, (step) => step.saving?.[0] ?? null)) as Range,
  );
  if (open.length > 1) return `Another setting in ${counted(open.length, "workload")} ${saved}.`;
  if (first?.state === "open")
    return `${first.title}${workloads.length > 1 ? ` in ${first.workload.id.owner.name}` : ""}: it ${saved}.`;
  if (!canTell(calls))
    return "Cannot tell, since the logs do not show which calls belong together. Log a conversation_id, or the request, with each response.";
  if (first?.state === "done") return `${first.title}: that is done. On the calls before, it ${saved}.`;
  if (first)
    return `${first.title}: it ${saved}, which is too little${first.observations < MIN_REQUESTS ? `, on only ${counted(first.observations, "call")},` : ""} to act on.`;
  if (withoutSettings(calls).length < calls.length) return "Leave caching as it is: no other setting would cost less.";
  const best = cheapest(costsByRule(priced));
  return `Claude Code and Managed Agents have no such setting. If they had, ${best} ${wouldHave(savingOf(calls, { caching: best }))}.`;
}

export function cachingView(workloads: Workload[], base: Scenario, { tz, data }: { tz: string; data?: string }) {
  const calls = callsIn(workloads.flatMap(({ groups }) => groups));
  const costs = costsByRule(sumsOf(calls));
  const savingUnder = (setting: Caching, some = calls) => savingOf(some, { caching: setting }, base)[0];
  const cached = calls.filter(
    ({ workload, ran }) => workload.owner.source !== "managed_agents" && (ran.caching ?? "off") !== "off",
  );
  const checked = sumsOf(cached).priced();
  return {
    verdict: verdictOnCaching(workloads, calls, dayAt(Date.now(), tz)),
    ...callFields(calls, base),
    best: cheapest(costs),
    conclusive: canTell(calls),
    /** A cost is the rule's alone. A saving leaves as logged the calls that ran so, and keeps the misses that no TTL mends. */
    scenarios: byCaching((setting) => ({
      cost_usd: usd(costs[setting]),
      hits: setting === "off" ? 0 : countCalls(calls, setting),
      saving_usd: usd(savingUnder(setting)),
      saving_without_setting_usd: usd(savingUnder(setting, withoutSettings(calls))),
    })),
    assumed_gaps: countCalls(calls, "assumedGaps"),
    break_even: breakEven(calls),
    published_break_even_calls: PUBLISHED.cachingBreakEvenCalls,
    // The sample was made by the replay's own rule, so it is no check on it.
    model_error:
      checked.rows === 0 || data === "sample"
        ? null
        : {
            calls: checked.rows,
            ...fitFields(
              checked.cost(),
              sumMoney(cached, ({ sums, ran }) => costsByRule(sums)[ran.caching as Caching]),
            ),
          },
    by_chain_length: Array.from({ length: LONGEST_CHAIN_SHOWN }, (_, index) => {
      const own = chainsOfLength(calls, index + 1);
      const { off, "5m": short, "1h": long } = costsByRule(own);
      return {
        ...{
          chain_length: index + 1,
          and_longer: index + 1 === LONGEST_CHAIN_SHOWN,
          calls: own.rows,
          off_usd: usd(off),
        },
        ...{ saving_5m_usd: usd(off - short), saving_1h_usd: usd(off - long) },
        ...{ saving_5m: shareOf(off - short, off), saving_1h: shareOf(off - long, off) },
      };
    }).filter((row) => row.calls > 0),
    ...toolFields(calls, base, (own) => savingUnder(cheapest(costs), own)),
    assumptions: [
      "A call reads the previous call's prompt from the cache if it comes within the TTL, and the prompt has not shrunk or been compacted. It pays to write the rest.",
      "Where the logs do not show the time between two calls, it is taken to be within the TTL.",
    ],
  };
}

const busiestFirst = <Row extends { calls: number }>(rows: Row[]) =>
  rows.filter((row) => row.calls > 0).sort((a, b) => b.calls - a.calls);

export const caching = defineReport({
  summary: "What the advisor would have cost with caching off, at 5m and at 1h.",
  options: replayOptions,
  tables: ["by_model", "by_team", "by_chain_length"],
  thread: () => "replay",
  async run(ledger, options) {
    const { workloads, groups, base, fields } = await loadStart(ledger, options);
    const [calls, view] = [callsIn(groups), cachingView(workloads, base, options)];
    return {
      ...fields,
      ...view,
      by_model: busiestFirst(
        [...groupBy(calls, ({ ran }) => ran.advisor ?? null)].map(([advisor_model, own]) => ({
          advisor_model,
          ...groupRow(own),
        })),
      ),
      by_team: busiestFirst(
        [...groupBy(calls, ({ workload }) => workload.owner)].map(([team, own]) => ({
          team: team.name,
          filter: team.filter,
          has_setting: hasAdvisorOptions(team),
          ...groupRow(own),
        })),
      ),
      assumptions: [...view.assumptions, NO_QUALITY],
    };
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
    const curve = costsOfChain({
      ...{ firstPrompt: first_prompt, growth, gapMs: gap_seconds * 1000, minCachedPrompt: book.minCachedPrompt(model) },
      ratesAt: (prompt) =>
        book.ratesOf({ role: "advisor", model, promptOver: SIZE_STEPS.find((step) => prompt > step) }, null) as Rates,
    });
    const paysFrom = (ttl: Caching) => curve.findIndex((costs) => costs[ttl] < costs.off) + 1 || null;
    return {
      ...{ model, first_prompt, growth, gap_seconds },
      break_even_calls: { "5m": paysFrom("5m"), "1h": paysFrom("1h") },
      curve: curve.map((costs, index) => ({ calls: index + 1, ...costFields(costs) })),
    };
  },
});
