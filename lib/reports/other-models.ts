import * as z from "zod";
import { basisOf, NO_QUALITY } from "@/lib/analysis/simulate/basis";
import { pricedCalls } from "@/lib/analysis/simulate/call-group";
import { advisorAlone, type Swap, statusAfter, swapModels } from "@/lib/analysis/simulate/models";
import { Sums } from "@/lib/analysis/simulate/sums";
import { tariffFinder } from "@/lib/analysis/simulate/tariff";
import type { Traffic } from "@/lib/analysis/simulate/traffic";
import { ascending, groupBy, sumOf } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { dollars, modelName, percent, withoutSign } from "@/lib/format";
import { onOrOff } from "@/lib/options";
import { queryOptions, scopeOf } from "@/lib/query/query";
import { type Entry, loadSpend } from "@/lib/query/spend";
import { tally } from "@/lib/query/tally";
import { type Money, shareOf, usd } from "@/lib/usage/pricing/money";
import type { PairStatus } from "@/lib/usage/pricing/pairs";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { Source } from "@/lib/usage/row";
import { loadTraffic, pricedModel } from "./replay";
import { defineReport } from "./report";

const TOKENIZER_WARNING =
  "This crosses the tokenizer change: models from 4.7 on count about 30% more tokens for the same text.";

const pairOf = ({ by }: Entry) => ({ executor: by.executor_model ?? null, advisor: by.advisor_model ?? null });

function swapped(entries: Entry[], swap: Swap, book: PriceBook) {
  const tariffOf = tariffFinder(book);
  const parts = entries.map((entry) => ({
    pair: pairOf(entry),
    sums: Sums.ofRows([
      { tariff: tariffOf(entry.kind, entry.time), tokens: entry.tokens, cacheable: 0, read5m: 0, read1h: 0 },
    ]),
  }));
  return swapModels(parts, swap, book);
}

/** Each workload against its advisor alone. */
function baselines({ workloads, book }: Traffic, otherAdvisor: string | undefined) {
  return workloads
    .filter(({ calls }) => pricedCalls(calls).rows > 0)
    .map(({ id, calls, passes }) => ({ workload: id, ...advisorAlone(calls, passes, book, otherAdvisor) }))
    .sort((a, b) => ascending(b.pair, a.pair))
    .map(({ workload, pair, alone }) => ({
      team: workload.team.name,
      executor_model: workload.executor,
      advisor_model: workload.advisor,
      filter: workload.filter,
      pair_usd: usd(pair),
      // With no priced executor tokens there is nothing to move to the advisor's model.
      alone_usd: alone === 0n ? null : usd(alone),
      cheaper: alone === 0n ? null : alone < pair ? ("advisor_alone" as const) : ("pair" as const),
    }));
}

function countByStatus(entries: Entry[], swap: Swap): Record<PairStatus, number> {
  const byStatus = groupBy(entries, (entry) => statusAfter(pairOf(entry), swap));
  if (byStatus.has("invalid") && !byStatus.has("valid") && !byStatus.has("not_covered")) {
    const pair = `${swap.executor ?? "the logged executors"} with ${swap.advisor ?? "the logged advisors"}`;
    throw new LedgerError(
      "refused",
      `The API refuses ${pair} as advisor: an advisor must rank at least as high as its executor, and claude-haiku-4-5 never advises.`,
    );
  }
  const responses = (status: PairStatus) => sumOf(byStatus.get(status) ?? [], (entry) => entry.responses);
  return { valid: responses("valid"), invalid: responses("invalid"), not_covered: responses("not_covered") };
}

function verdictOn(swap: Swap, isAlone: boolean, logged: Money, saving: Money): string {
  const roles = [
    swap.executor && `${modelName(swap.executor)} as executor`,
    swap.advisor && `${modelName(swap.advisor)} as advisor`,
  ];
  const subject = isAlone
    ? `${swap.advisor ? modelName(swap.advisor) : "The advisor's model"} working alone`
    : `Using ${roles.filter(Boolean).join(" and ")}`;
  if (saving === 0n) return `${subject} would not have changed the cost.`;
  const share = percent(Math.abs(shareOf(saving, logged) ?? 0));
  return `${subject} would have cost ${dollars(withoutSign(usd(saving)))} ${saving > 0n ? "less" : "more"}${isAlone ? " than the pair" : ""} (${share} of all spend).`;
}

export const otherModels = defineReport({
  summary: "The same tokens on other models, or on the advisor's model alone.",
  options: queryOptions.safeExtend({
    executor: z.string().optional().describe("Another executor."),
    advisor: z.string().optional().describe("Another advisor."),
    advisor_alone: onOrOff
      .optional()
      .describe("The advisor's model does all the work. The default where no model is named."),
  }),
  tables: ["baselines"],
  thread: () => "replay",
  async run(ledger, { executor, advisor, advisor_alone, ...query }) {
    const { book } = ledger;
    if (advisor_alone && executor)
      throw new LedgerError("refused", "The advisor alone has no executor. Choose one or the other.");
    const swap = {
      executor: executor ? pricedModel(book, executor) : undefined,
      advisor: advisor ? pricedModel(book, advisor) : undefined,
    };
    const isAlone = Boolean(advisor_alone) || (!executor && !advisor);
    const { entries, counts } = await loadSpend(ledger, query, { by: ["source", "executor_model", "advisor_model"] });
    const traffic = await loadTraffic(ledger, query);
    const pairs = isAlone ? undefined : countByStatus(entries, swap);
    const savingOn = (keep: (source: string) => boolean) => {
      if (!isAlone)
        return swapped(
          entries.filter((entry) => keep(entry.by.source as Source)),
          swap,
          book,
        );
      const { pair, alone, crossesTokenizer } = advisorAlone(
        traffic.calls.filter((group) => keep(group.workload.team.source)),
        traffic.passes.filter((group) => keep(group.workload.team.source)),
        book,
        swap.advisor,
      );
      return { saving: pair - alone, crossesTokenizer };
    };
    const { saving, crossesTokenizer } = savingOn(() => true);
    const logged = tally(entries).cost ?? 0n;
    return {
      ...scopeOf(query),
      verdict:
        isAlone && pricedCalls(traffic.calls).rows === 0
          ? "No conversation has a priced advisor call."
          : verdictOn(swap, isAlone, logged, saving),
      executor: swap.executor ?? null,
      advisor: swap.advisor ?? null,
      advisor_alone: isAlone,
      responses: counts.responses,
      logged_usd: usd(logged),
      cost_usd: usd(logged - saving),
      saving_usd: usd(saving),
      saving_outside_api_usd: usd(savingOn((source) => source !== "api").saving),
      invalid_responses: pairs?.invalid ?? 0,
      not_covered_responses: pairs?.not_covered ?? 0,
      unpriced_responses: counts.unpriced_responses,
      left_out: basisOf(traffic.calls).left_out,
      warnings: crossesTokenizer ? [TOKENIZER_WARNING] : [],
      baselines: baselines(traffic, isAlone ? swap.advisor : undefined),
      assumptions: [
        "Token counts stay as logged, though another model would take other steps and write other amounts.",
        isAlone
          ? "In conversations that consulted, the executor's tokens take the advisor's rates, and each call and the prompt straight after it are dropped."
          : "Responses whose new pair the API would refuse keep their logged cost.",
        NO_QUALITY,
      ],
    };
  },
});
