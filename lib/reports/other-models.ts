import * as z from "zod";
import { NO_QUALITY, wouldHave } from "@/lib/analysis/plans";
import type { Group, Scenario } from "@/lib/analysis/replay";
import { callsIn, costUnder, crossesTokenizer, passesIn, savingOf, statusAfter, sumsOf } from "@/lib/analysis/replay";
import { ascending, groupBy } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { dollars, modelName } from "@/lib/format";
import { onOrOff } from "@/lib/options";
import { usd } from "@/lib/usage/pricing/money";
import { countsAsResponse } from "@/lib/usage/row";
import { callFields } from "./call-fields";
import { loadStart, pricedModel, replayOptions, withoutSettings } from "./replay";
import { defineReport } from "./report";

export const TOKENIZER_WARNING =
  "Models from 4.7 on count about 30% more tokens for the same text, and this swap crosses that line.";
export const SAME_TOKENS =
  "On another model, token counts stay as logged, though it would take other steps and write other amounts.";

export const modelOptions = {
  executor: z.string().optional().describe("Another executor."),
  advisor: z.string().optional().describe("Another advisor."),
  batch: onOrOff.optional().describe("At the rates of Message Batches."),
};

const responsesIn = (groups: Group[] = []) => sumsOf(groups).where(countsAsResponse);

/** Why the API would refuse a swap, where it would refuse every response's new pair. */
export function refusalOf(groups: Group[], swap: Scenario) {
  const statuses = new Set(groups.map((group) => statusAfter(group, swap)));
  if (!statuses.has("invalid") || statuses.has("valid") || statuses.has("not_covered")) return undefined;
  return `The API refuses ${swap.executor ?? "the logged executors"} with ${swap.advisor ?? "the logged advisors"} as advisor: an advisor must rank at least as high as its executor, and claude-haiku-4-5 never advises.`;
}

function whyNoBaseline(hasBothSides: boolean, { calls, left_out }: ReturnType<typeof callFields>) {
  if (!hasBothSides)
    return "Cannot tell, since a filter on role or model leaves out one side of each pair. Remove it to compare.";
  if (calls > 0) return "Cannot tell, since the executor's side of these conversations has no known cost.";
  return left_out.unpriced + left_out.unmetered > 0
    ? "Cannot tell, since no advisor call here has a known cost."
    : "There is no advisor here to set against its executor, but you can try the same tokens on other models.";
}

export const otherModels = defineReport({
  summary: "The same tokens on other models, in batches, or on the advisor's model alone.",
  options: replayOptions.safeExtend({
    ...modelOptions,
    advisor_alone: onOrOff
      .optional()
      .describe("The advisor's model does all the work. The default where nothing else is asked for."),
  }),
  tables: ["baselines"],
  thread: () => "replay",
  async run(ledger, { batch, advisor_alone, ...options }) {
    if (advisor_alone && (options.executor || batch))
      throw new LedgerError("refused", "The advisor alone takes no executor and no batch. Choose one or the other.");
    const [executor, advisor] = [options.executor, options.advisor].map(
      (name) => name && pricedModel(ledger.book, name),
    );
    const isAlone = Boolean(advisor_alone) || (!executor && !advisor && !batch);
    const { groups, base, fields } = await loadStart(ledger, options);
    const alone: Scenario = { alone: "advisor", advisor: isAlone ? advisor : undefined };
    const swap = isAlone ? alone : { executor, advisor, batch: batch || undefined };
    const refusal = refusalOf(groups, swap);
    if (refusal) throw new LedgerError("refused", refusal);

    // A plan is about switching for good, so there the conversations that never consulted move too.
    const paired = groups.filter((group) => group.isCalls || group.consulted || fields.recommendation);
    const moved = isAlone ? paired : groups;
    const [[logged], [before], saving] = [costUnder(groups, base), costUnder(moved, base), savingOf(moved, swap, base)];
    const hasBothSides = !options.filter.some(({ name }) => name === "role" || name === "model");
    const canCompare = (some: Group[]) =>
      hasBothSides && [callsIn(some), passesIn(some)].every((side) => sumsOf(side).cost() > 0n);
    const ofCalls = callFields(callsIn(groups), base);
    const conclusive = !isAlone || canCompare(paired);
    const roles = [
      executor && `${modelName(executor)} as executor`,
      advisor && `${modelName(advisor)} as advisor`,
      batch && "Message Batches",
    ];
    const subject = isAlone
      ? `${advisor ? modelName(advisor) : "The advisor's model"} working alone`
      : `Using ${roles.filter(Boolean).join(" and ")}`;
    const byStatus = groupBy(groups, (group) => statusAfter(group, swap));
    return {
      ...fields,
      verdict: conclusive
        ? `${subject} ${wouldHave(saving)}, against ${dollars(usd(before))}${isAlone ? " for the pair" : ""}.`
        : whyNoBaseline(hasBothSides, ofCalls),
      ...{
        conclusive,
        has_executor: passesIn(groups).length > 0,
        has_advisor: ofCalls.calls > 0,
        calls: ofCalls.calls,
      },
      ...{ executor: executor ?? null, advisor: advisor ?? null, batch: Boolean(batch), advisor_alone: isAlone },
      responses: responsesIn(groups).rows,
      ...{
        logged_usd: usd(logged),
        cost_usd: usd(logged - saving[1]),
        saving_usd: usd(saving[1]),
        saving_low_usd: usd(saving[0]),
      },
      saving_outside_api_usd: usd(savingOf(withoutSettings(moved), swap, base)[1]),
      invalid_responses: responsesIn(byStatus.get("invalid")).rows,
      not_covered_responses: responsesIn(byStatus.get("not_covered")).rows,
      unpriced_responses: responsesIn(groups).where(({ opens }, { from }) =>
        opens?.parts.some(([role, model, fast]) => !ledger.book.ratesOf({ role, model, fast }, from)),
      ).rows,
      left_out: ofCalls.left_out,
      warnings: crossesTokenizer(moved, swap) ? [TOKENIZER_WARNING] : [],
      baselines: [...groupBy(paired, (group) => group.workload)]
        .filter(([, own]) => sumsOf(callsIn(own)).priced().rows > 0)
        .map(([workload, own]) => ({
          workload,
          own,
          pair: costUnder(own, base)[0],
          single: costUnder(own, { ...base, ...alone })[0],
        }))
        .sort((a, b) => ascending(b.pair, a.pair))
        .map(({ workload, own, pair, single }) => ({
          ...{
            team: workload.owner.name,
            executor_model: workload.executor,
            advisor_model: workload.advisor,
            filter: workload.filter,
          },
          pair_usd: usd(pair),
          alone_usd: canCompare(own) ? usd(single) : null,
          cheaper: canCompare(own) ? (single < pair ? ("advisor_alone" as const) : ("pair" as const)) : null,
        })),
      assumptions: [
        SAME_TOKENS,
        isAlone
          ? `${fields.recommendation ? "In all of the workload's conversations" : "In conversations that consulted"}, the executor's tokens are priced at the advisor's rates. Each advisor call is dropped, and so is the prompt that carried its advice back.`
          : "Responses whose new pair the API would refuse keep their logged cost.",
        NO_QUALITY,
      ],
    };
  },
});
