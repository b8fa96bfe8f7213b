// The commands that try one of the advisor's settings on all that is selected. Each is a view of the one replay.

import * as z from "zod";
import { cacheAdvice, MIN_REQUESTS, NO_QUALITY, plan, reachNote, usualValue, wouldHave } from "@/lib/analysis/plans";
import type { Caching, CachingCosts, Group, Range, Scenario, Sums, Workload } from "@/lib/analysis/replay";
import {
  breakEven,
  byCaching,
  callsAgainst,
  callsIn,
  chainsOfLength,
  cheapest,
  costsByRule,
  costsOfChain,
  costUnder,
  countCalls,
  droppedBy,
  LARGEST_LIMIT,
  LIMITS_TRIED,
  LONGEST_CHAIN_SHOWN,
  outputsOf,
  PUBLISHED,
  passesIn,
  savingOf,
  sumsOf,
  workloadName,
} from "@/lib/analysis/replay";
import { dayAt } from "@/lib/calendar";
import { ascending, groupBy, ratio } from "@/lib/collections";
import { count, counted, dollars, percent, sentences } from "@/lib/format";
import { wholeNumber } from "@/lib/options";
import { dataOptions } from "@/lib/query/query";
import type { Money } from "@/lib/usage/pricing/money";
import { shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import type { Rates } from "@/lib/usage/pricing/price-book";
import { hasAdvisorOptions, isUnmetered, SIZE_STEPS } from "@/lib/usage/row";
import { loadStart, pricedModel, replayOptions, withoutSettings } from "./replay";
import { defineReport } from "./report";

const NO_CALLS = "There are no priced advisor calls to replay.";
/** A replay of requests that really were cached fits when it is this close to their logged cost. */
const FIT_TOLERANCE = 0.15;
const CAP_STEP = 256;
const HISTOGRAM_BARS = 32;

export const limitOption = wholeNumber(1, LARGEST_LIMIT).optional();
export const capOption = wholeNumber(
  PUBLISHED.smallestCap,
  1_000_000,
  `The API refuses a cap under ${PUBLISHED.smallestCap}.`,
);

export function callFields(calls: Group[], base: Scenario) {
  const all = sumsOf(calls);
  return {
    calls: all.priced().rows,
    logged_usd: usd(costUnder(calls, base)[0]),
    left_out: {
      unpriced: all.where((kind, { rates }) => !rates && !kind.tokenless).rows,
      unmetered: all.where(isUnmetered).rows,
      failed: all.where((kind) => kind.outcome === "failed").rows,
      unanswered: all.where((kind) => kind.outcome === "unanswered").rows,
    },
    calls_without_setting: sumsOf(withoutSettings(calls)).priced().rows,
  };
}

/** The usual tool of one workload that can set one: by default the busiest. */
function toolFields(calls: Group[], base: Scenario, rankOf = (own: Group[]) => BigInt(sumsOf(own).priced().rows)) {
  const settable = calls.filter(({ workload }) => hasAdvisorOptions(workload.team));
  const [workload, own = []] =
    [...groupBy(settable, (group) => group.workload)].sort(([, a], [, b]) => ascending(rankOf(b), rankOf(a)))[0] ?? [];
  const ttl = base.caching ?? usualValue(own, "caching");
  const [max_tokens, max_uses] = [usualValue(own, "max_tokens") ?? undefined, usualValue(own, "max_uses") ?? undefined];
  return {
    tool: {
      model: workload?.advisor ?? "claude-opus-5-5",
      max_tokens,
      max_uses,
      caching: ttl === "off" ? undefined : ttl,
    },
    tool_workload: workload ? workloadName(workload) : null,
  };
}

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

/** It goes by the plans' own steps, so that the two never disagree. */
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
    return `${first.title}${workloads.length > 1 ? ` in ${first.workload.id.team.name}` : ""}: it ${saved}.`;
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
    ({ workload, ran }) => workload.team.source !== "managed_agents" && (ran.caching ?? "off") !== "off",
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
        [...groupBy(calls, ({ workload }) => workload.team)].map(([team, own]) => ({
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

/** A cap known only from a truncation's marker would always show 100%, so only requests count here. */
const capsInUse = (calls: Group[]) =>
  [
    ...groupBy(
      calls.filter(({ ran }) => ran.max_tokens !== undefined),
      ({ ran }) => ran.max_tokens ?? null,
    ),
  ]
    .sort(([a], [b]) => (a ?? Number.MAX_VALUE) - (b ?? Number.MAX_VALUE))
    .map(([max_tokens, own]) => {
      const judged = sumsOf(own).where(({ outcome }) => outcome === "answered" || outcome === "truncated");
      const [truncated, metered] = [
        judged.where((kind) => kind.outcome === "truncated").rows,
        judged.where((kind) => !kind.tokenless),
      ];
      return {
        max_tokens,
        calls: judged.rows,
        truncated_calls: truncated,
        truncation_rate: ratio(truncated, judged.rows),
        mean_output_tokens: ratio(metered.tokens().output, metered.rows),
      };
    })
    .filter((row) => row.calls > 0);

export function capView(calls: Group[], base: Scenario, maxTokens: number) {
  const [priced, [logged, loggedHigh]] = [sumsOf(calls).priced(), costUnder(calls, base)];
  function pointAt(max_tokens: number) {
    const [saving, outside] = [calls, withoutSettings(calls)].map((some) => savingOf(some, { max_tokens }, base)) as [
      Range,
      Range,
    ];
    const { over, cutOff, ofUnknownLength } = callsAgainst(priced, max_tokens);
    const ofAll = `of ${counted(priced.rows, "call")}`;
    const cut = over
      ? `${count(over + cutOff)} ${ofAll} would have had to shorten or be cut off`
      : cutOff
        ? `${count(cutOff)} ${ofAll} would still be cut off`
        : ofUnknownLength
          ? `${counted(ofUnknownLength, "call")} cut off at a lower cap would have had more room`
          : "no call would have had to shorten";
    const verdict = calls.every(({ ran }) => ran.max_tokens === max_tokens)
      ? `The cap is ${count(max_tokens)} already, and it cut off ${cutOff === 0 ? "none" : count(cutOff)} ${ofAll}.`
      : sentences(`A cap of ${count(max_tokens)} ${wouldHave(saving)}, and ${cut}.`, reachNote(saving, outside));
    return {
      ...{ max_tokens, verdict: priced.rows === 0 ? NO_CALLS : verdict, calls_over_cap: over, calls_cut_off: cutOff },
      /** Cut off at a lower cap, so that nothing shows whether this one would be enough. */
      calls_of_unknown_length: ofUnknownLength,
      ...{ cost_low_usd: usd(logged - saving[1]), cost_high_usd: usd(loggedHigh - saving[0]) },
      ...{ saving_low_usd: usd(saving[0]), saving_high_usd: usd(saving[1]) },
      ...{ saving_without_setting_low_usd: usd(outside[0]), saving_without_setting_high_usd: usd(outside[1]) },
    };
  }
  // The curve reaches twice the longest cap in use, which is what a plan may ask for.
  const longest = Math.max(0, ...priced.list().map(({ tariff }) => tariff.kind.cap ?? 0));
  const step =
    CAP_STEP * 2 ** Math.max(0, Math.ceil(Math.log2(Math.max(2 * longest, maxTokens) / (HISTOGRAM_BARS * CAP_STEP))));
  const bars = Array.from({ length: HISTOGRAM_BARS + 1 }, (_, bar) => bar);
  const caps = [...new Set([...bars.map((bar) => Math.max(PUBLISHED.smallestCap, bar * step)), maxTokens])].sort(
    (a, b) => a - b,
  );
  const outputs = outputsOf(priced);
  return {
    ...pointAt(maxTokens),
    ...callFields(calls, base),
    input_share: shareOf(costUnder(calls, { ...base, advice_share: [0, 0] })[0], logged),
    curve: caps.map(pointAt),
    /** The last bar takes everything longer. */
    histogram: bars.map((bar) => ({
      from_tokens: bar * step,
      to_tokens: bar === HISTOGRAM_BARS ? null : (bar + 1) * step - 1,
      calls: outputs.count((output) => Math.min(HISTOGRAM_BARS, Math.floor(output / step)) === bar),
    })),
    caps_in_use: capsInUse(calls),
    ...toolFields(calls, base),
    assumptions: [
      "The advisor writes to fit its cap, so the range is an estimate and not a bound. The larger saving assumes the mean length that Anthropic measured under such a cap.",
      "Shorter advice also shortens the executor's later prompts. That is left out.",
    ],
  };
}

export const cap = defineReport({
  summary: "What the advisor would have cost under a max_tokens cap, as a range.",
  options: replayOptions.safeExtend({
    max_tokens: capOption.default(PUBLISHED.suggestedCap).describe("The cap to try."),
  }),
  tables: ["curve", "histogram", "caps_in_use"],
  thread: () => "replay",
  async run(ledger, { max_tokens, ...options }) {
    const { groups, base, fields } = await loadStart(ledger, options);
    const view = capView(callsIn(groups), base, max_tokens);
    return { ...fields, ...view, assumptions: [...view.assumptions, NO_QUALITY] };
  },
});

export const FEWER_CALLS =
  "A limit keeps the first calls of each turn or conversation. With less advice the executor may need more turns, which would cost more.";

export const uses = defineReport({
  summary: "What fewer advisor calls would have saved.",
  options: replayOptions.safeExtend({
    max_uses: limitOption.describe(`Calls a turn. With neither limit, ${PUBLISHED.callsPerTask[0]}.`),
    per_conversation: limitOption.describe("Calls a conversation."),
  }),
  tables: ["curve"],
  thread: () => "replay",
  async run(
    ledger,
    { per_conversation, max_uses = per_conversation ? undefined : PUBLISHED.callsPerTask[0], ...options },
  ) {
    const { groups, base, fields } = await loadStart(ledger, options, max_uses);
    const [calls, limits] = [callsIn(groups), { max_uses, per_conversation }];
    const savingBy = (settings: Scenario, some = calls) => savingOf(some, settings, base);
    const [[logged], [saving], [loss]] = [costUnder(calls, base), savingBy(limits), savingBy(limits, passesIn(groups))];
    const [dropped, priced] = [droppedBy(calls, limits), sumsOf(calls).priced().rows];
    const names = [
      max_uses && `a max_uses of ${max_uses}`,
      per_conversation && `a limit of ${counted(per_conversation, "call")} a conversation`,
    ];
    const effect = dropped
      ? `${count(dropped)} of ${counted(priced, "call")}, saving ${dollars(usd(saving + loss))} (${percent(shareOf(saving + loss, logged))} of ${dollars(usd(logged))})`
      : "no call";
    const verdict = sentences(
      `Setting ${names.filter(Boolean).join(" and ")} would have dropped ${effect}.`,
      loss < 0n && `That is net of ${dollars(usd(-loss))} of the executor's cache, which withdrawing the tool loses.`,
      reachNote([saving + loss, saving + loss], savingBy(limits, withoutSettings(groups))),
    );
    return {
      ...fields,
      ...{
        verdict: priced === 0 ? NO_CALLS : verdict,
        max_uses: max_uses ?? null,
        per_conversation: per_conversation ?? null,
      },
      ...callFields(calls, base),
      ...{ calls_dropped: dropped, cost_usd: usd(logged - saving), saving_usd: usd(saving) },
      /** What the executor would pay to fill its cache again. A plan takes it off the saving. */
      cache_loss_usd: usd(-loss),
      saving_without_setting_usd: usd(savingBy(limits, withoutSettings(calls))[0]),
      curve: LIMITS_TRIED.map((limit) => ({
        limit,
        max_uses_dropped: droppedBy(calls, { max_uses: limit }),
        max_uses_saving_usd: usd(savingBy({ max_uses: limit })[0]),
        per_conversation_dropped: droppedBy(calls, { per_conversation: limit }),
        per_conversation_saving_usd: usd(savingBy({ per_conversation: limit })[0]),
      })),
      ...toolFields(calls, base),
      assumptions: [FEWER_CALLS, NO_QUALITY],
    };
  },
});
