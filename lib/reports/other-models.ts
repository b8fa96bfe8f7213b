import * as z from "zod";
import { type Basis, callFields, NO_QUALITY } from "@/lib/analysis/simulate/basis";
import { pricedCalls } from "@/lib/analysis/simulate/call-group";
import {
  advisorAlone,
  partsOf,
  type Swap,
  type SwapPart,
  statusAfter,
  swapModels,
} from "@/lib/analysis/simulate/models";
import { Sums } from "@/lib/analysis/simulate/sums";
import { ratesWith, tariffFinder } from "@/lib/analysis/simulate/tariff";
import { ascending, groupBy, sumOf } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { dollarRange, dollars, modelName, percent } from "@/lib/format";
import { onOrOff } from "@/lib/options";
import type { Ledger } from "@/lib/query/ledger";
import type { Query } from "@/lib/query/query";
import { loadSpend, totalOf } from "@/lib/query/spend";
import { type Money, shareOf, sumMoney, usd } from "@/lib/usage/pricing/money";
import type { PairStatus } from "@/lib/usage/pricing/pairs";
import { hasAdvisorOptions } from "@/lib/usage/row";
import { loadBasis, pricedModel, simulatorOptions } from "./replay";
import { defineReport } from "./report";

const TOKENIZER_WARNING =
  "Models from 4.7 on count about 30% more tokens for the same text, and this swap crosses that line.";

/** All the spend selected, by the pair that each response names. */
async function loadParts(ledger: Ledger, query: Query) {
  const spend = await loadSpend(ledger, query, { by: ["source", "executor_model", "advisor_model"] });
  const tariffOf = tariffFinder(ledger.book);
  const parts = [...groupBy(spend.entries, (entry) => JSON.stringify(entry.by)).values()].map((own) => {
    const [{ by }] = own;
    const sums = new Sums();
    for (const { kind, time, tokens, rows } of own)
      sums.add({ tariff: tariffOf(kind, time), tokens, cacheable: 0, read5m: 0, read1h: 0 }, rows);
    const pricing: SwapPart["pricing"] = (model, batch) => ({
      rates: ratesWith(ledger.book, { ...(model && { model }), ...(batch && { batch }) }),
    });
    const pair = { executor: by.executor_model ?? null, advisor: by.advisor_model ?? null };
    return { pair, sums, pricing, isApi: by.source === "api" };
  });
  const { responses, unpriced_responses } = totalOf(spend);
  return { parts, responses, unpriced_responses };
}

const responsesIn = (parts: SwapPart[]) =>
  sumOf(parts, ({ sums }) => sums.where(({ opens }) => opens && !opens.remainderOnly).rows);

function partsIn(basis: Basis) {
  const ofSource = (isApi: boolean) =>
    partsOf(basis.where((group) => hasAdvisorOptions(group.workload.team) === isApi)).map((part) => ({
      ...part,
      isApi,
    }));
  const parts = [...ofSource(true), ...ofSource(false)];
  const unpriced = parts.map((part) => ({ ...part, sums: part.sums.where((_, tariff) => !tariff.rates) }));
  return { parts, responses: responsesIn(parts), unpriced_responses: responsesIn(unpriced) };
}

/** Each workload against its advisor alone. */
function baselines(basis: Basis, options: Parameters<typeof advisorAlone>[1], hasBothSides: boolean) {
  const passes = groupBy(basis.passes, (group) => group.workload);
  return [...groupBy(basis.calls, (group) => group.workload)]
    .filter(([, calls]) => pricedCalls(calls).rows > 0)
    .map(([workload, calls]) => ({
      workload,
      move: advisorAlone(basis.only({ calls, passes: passes.get(workload) ?? [] }), options),
    }))
    .sort((a, b) => ascending(b.move.before, a.move.before))
    .map(({ workload, move: { before, after } }) => {
      // With no priced executor tokens there is nothing to move to the advisor's model.
      const isKnown = hasBothSides && after > 0n;
      return {
        team: workload.team.name,
        executor_model: workload.executor,
        advisor_model: workload.advisor,
        filter: workload.filter,
        pair_usd: usd(before),
        alone_usd: isKnown ? usd(after) : null,
        cheaper: isKnown ? (after < before ? ("advisor_alone" as const) : ("pair" as const)) : null,
      };
    });
}

function countByStatus(parts: SwapPart[], swap: Swap): Record<PairStatus, number> {
  const byStatus = groupBy(parts, (part) => statusAfter(part.pair, swap));
  if (byStatus.has("invalid") && !byStatus.has("valid") && !byStatus.has("not_covered")) {
    const pair = `${swap.executor ?? "the logged executors"} with ${swap.advisor ?? "the logged advisors"}`;
    throw new LedgerError(
      "refused",
      `The API refuses ${pair} as advisor: an advisor must rank at least as high as its executor, and claude-haiku-4-5 never advises.`,
    );
  }
  const responses = (status: PairStatus) => responsesIn(byStatus.get(status) ?? []);
  return { valid: responses("valid"), invalid: responses("invalid"), not_covered: responses("not_covered") };
}

function verdictOn(
  swap: Swap,
  isAlone: boolean,
  logged: Money,
  { least, most }: { least: Money; most: Money },
): string {
  const roles = [
    swap.executor && `${modelName(swap.executor)} as executor`,
    swap.advisor && `${modelName(swap.advisor)} as advisor`,
    swap.batch && "Message Batches",
  ];
  const subject = isAlone
    ? `${swap.advisor ? modelName(swap.advisor) : "The advisor's model"} working alone`
    : `Using ${roles.filter(Boolean).join(" and ")}`;
  const against = isAlone ? " than the pair" : "";
  if (least === 0n && most === 0n) return `${subject} would not have changed the cost.`;
  if (least < 0n && most > 0n)
    return `${subject} could have cost from ${dollars(usd(most))} less to ${dollars(usd(-least))} more${against}.`;
  const [low, high] = most > 0n ? [least, most] : [-most, -least];
  const share = `${low === high ? "" : "at least "}${percent(shareOf(low, logged))} of ${dollars(usd(logged))}`;
  return `${subject} would have cost ${dollarRange(usd(low), usd(high))} ${most > 0n ? "less" : "more"}${against} (${share}).`;
}

export const otherModels = defineReport({
  summary: "The same tokens on other models, in batches, or on the advisor's model alone.",
  options: simulatorOptions.safeExtend({
    executor: z.string().optional().describe("Another executor."),
    advisor: z.string().optional().describe("Another advisor."),
    batch: onOrOff.optional().describe("At the rates of Message Batches."),
    advisor_alone: onOrOff
      .optional()
      .describe("The advisor's model does all the work. The default where nothing else is asked for."),
  }),
  tables: ["baselines"],
  thread: () => "replay",
  async run(ledger, { executor, advisor, batch, advisor_alone, ...query }) {
    if (advisor_alone && (executor || batch))
      throw new LedgerError("refused", "The advisor alone takes no executor and no batch. Choose one or the other.");
    const named = (name: string | undefined) => (name ? pricedModel(ledger.book, name) : undefined);
    const swap = { executor: named(executor), advisor: named(advisor), batch };
    const isAlone = Boolean(advisor_alone) || (!executor && !advisor && !batch);
    const loaded = await loadBasis(ledger, query);
    const { fields, workload } = loaded;
    const basis = fields.replaced_calls
      ? loaded.basis.only({ passes: loaded.basis.passes.filter((group) => group.hasCurrentTool) })
      : loaded.basis;
    const { parts, responses, unpriced_responses } =
      workload || fields.replaced_calls ? partsIn(basis) : await loadParts(ledger, query);
    const pairs = isAlone ? undefined : countByStatus(parts, swap);
    const alone = { model: isAlone ? swap.advisor : undefined, movesAll: Boolean(workload) };
    const move = isAlone ? advisorAlone(basis, alone) : swapModels(parts, swap);
    const outsideApi = isAlone
      ? advisorAlone(basis.withoutSettings(), alone)
      : swapModels(
          parts.filter((part) => !part.isApi),
          swap,
        );
    const logged = sumMoney(parts, ({ sums, pricing }) => sums.cost(pricing()));
    const hasBothSides = !query.filter.some(({ name }) => name === "role" || name === "model");
    const { calls, left_out } = callFields(basis);
    const hasCalls = calls > 0;
    const conclusive = !isAlone || (hasBothSides && hasCalls && move.after > 0n);
    let verdict = verdictOn(swap, isAlone, isAlone ? move.before : logged, move);
    if (!conclusive && !hasBothSides)
      verdict = "Cannot tell, since a filter on role or model leaves out one side of each pair. Remove it to compare.";
    else if (!conclusive && !hasCalls && left_out.unpriced + left_out.unmetered > 0)
      verdict = "Cannot tell, since no advisor call here has a known cost.";
    else if (!conclusive)
      verdict = hasCalls
        ? "Cannot tell, since the executor's side of these conversations has no known cost."
        : "There is no advisor here to set against its executor, but you can try the same tokens on other models.";
    return {
      ...fields,
      verdict,
      conclusive,
      has_executor: basis.passes.length > 0,
      has_advisor: hasCalls,
      calls,
      executor: swap.executor ?? null,
      advisor: swap.advisor ?? null,
      batch: Boolean(batch),
      advisor_alone: isAlone,
      responses,
      logged_usd: usd(logged),
      cost_usd: usd(logged - move.most),
      saving_usd: usd(move.most),
      saving_low_usd: usd(move.least),
      saving_outside_api_usd: usd(outsideApi.most),
      invalid_responses: pairs?.invalid ?? 0,
      not_covered_responses: pairs?.not_covered ?? 0,
      unpriced_responses,
      left_out,
      warnings: move.crossesTokenizer ? [TOKENIZER_WARNING] : [],
      baselines: baselines(basis, alone, hasBothSides),
      assumptions: [
        "Token counts stay as logged, though another model would take other steps and write other amounts.",
        isAlone
          ? `${workload ? "In all of the workload's conversations" : "In conversations that consulted"}, the executor's tokens are priced at the advisor's rates. Each advisor call is dropped, and so is the prompt that carried its advice back.`
          : "Responses whose new pair the API would refuse keep their logged cost.",
        NO_QUALITY,
      ],
    };
  },
});
