import * as z from "zod";
import { advisorAlone, type Swap, statusAfter, swapModels } from "@/lib/analysis/simulate/models";
import { basisOf, NO_QUALITY, type Traffic } from "@/lib/analysis/simulate/traffic";
import { workloadFinder } from "@/lib/analysis/simulate/workload";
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
import type { Labels, Source } from "@/lib/usage/row";
import { loadTraffic } from "./replay";
import { defineReport } from "./report";

const TOKENIZER_WARNING =
  "This crosses the tokenizer change: models from 4.7 on count about 30% more tokens for the same text.";

function pricedModel(book: PriceBook, logged: string | undefined): string | undefined {
  if (logged && !book.priceOf(logged, null))
    throw new LedgerError("refused", `${logged} has no price. Add one under Settings.`);
  return book.canonical(logged) ?? undefined;
}

/** Each workload against its advisor alone. */
function baselines({ priced, passes, book }: Traffic, otherAdvisor: string | undefined) {
  const workloadOf = workloadFinder(book);
  const passesByWorkload = groupBy(passes, workloadOf);
  return [...groupBy(priced, workloadOf)]
    .map(([workload, calls]) => ({
      workload,
      ...advisorAlone(calls, passesByWorkload.get(workload) ?? [], book, otherAdvisor),
    }))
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

function countByStatus(
  entries: (Entry & { labels: Labels })[],
  swap: Swap,
  book: PriceBook,
): Record<PairStatus, number> {
  const byStatus = groupBy(entries, (entry) => statusAfter(entry.labels, swap, book));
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
    const swap = { executor: pricedModel(book, executor), advisor: pricedModel(book, advisor) };
    const isAlone = Boolean(advisor_alone) || (!executor && !advisor);
    const spend = await loadSpend(ledger, query, { by: ["source", "executor_model", "advisor_model"] });
    const { counts } = spend;
    const entries = spend.entries.map((entry) => ({
      ...entry,
      labels: {
        source: entry.by.source as Source,
        executor: entry.by.executor_model ?? undefined,
        advisor: entry.by.advisor_model ?? undefined,
      },
    }));
    const traffic = await loadTraffic(ledger, query);
    const pairs = isAlone ? undefined : countByStatus(entries, swap, book);
    const savingOn = (keep: (row: { labels: Labels }) => boolean) => {
      if (!isAlone) return swapModels(entries.filter(keep), swap, book);
      const { pair, alone, crossesTokenizer } = advisorAlone(
        traffic.priced.filter(keep),
        traffic.passes.filter(keep),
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
        isAlone && traffic.priced.length === 0
          ? "No conversation has a priced advisor call."
          : verdictOn(swap, isAlone, logged, saving),
      executor: swap.executor ?? null,
      advisor: swap.advisor ?? null,
      advisor_alone: isAlone,
      responses: counts.responses,
      logged_usd: usd(logged),
      cost_usd: usd(logged - saving),
      saving_usd: usd(saving),
      saving_outside_api_usd: usd(savingOn((row) => row.labels.source !== "api").saving),
      invalid_responses: pairs?.invalid ?? 0,
      not_covered_responses: pairs?.not_covered ?? 0,
      unpriced_responses: counts.unpriced_responses,
      left_out: basisOf(traffic).left_out,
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
