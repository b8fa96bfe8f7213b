import * as z from "zod";
import type { TradeOffScorer } from "@/lib/analysis/plans";
import { LedgerError } from "@/lib/errors";
import { scoreName } from "@/lib/ingest/scores/import-scores";
import type { Ledger } from "@/lib/query/ledger";
import { dimensionOption, type Query, queryOptions, scopeOf } from "@/lib/query/query";
import { selectionOf } from "@/lib/query/selection";
import { loadTotal } from "@/lib/query/spend";
import { teamFinder } from "@/lib/usage/teams";
import { defineReport } from "./report";

const MOST_NAMES = 100;

/** The statistics take long to load, which would slow the start of every command that does not need them. */
const analysis = () => import("@/lib/analysis/success");

export const success = defineReport({
  summary: "Whether the advisor is worth it: each arm's success rate and cost per success, and which arms differ.",
  options: queryOptions.safeExtend({
    by: z
      .preprocess((given) => (Array.isArray(given) && given.length === 1 ? given[0] : given), dimensionOption)
      .optional()
      .describe("The one dimension whose values are the arms. By default an arm is a setup as it was offered."),
    name: scoreName.optional().describe("Which score. By default the one that most conversations have."),
  }),
  tables: ["arms", "comparisons", "missing_baselines"],
  thread: () => "replay",
  async run(ledger, { by, name: asked, ...query }) {
    const { usage, book } = ledger;
    const names = await usage.scoreNames(MOST_NAMES);
    if (asked && names.length > 0 && names.length < MOST_NAMES && !names.some(({ name }) => name === asked)) {
      const known = names.map(({ name }) => `"${name}"`).join(", ");
      throw new LedgerError("invalid_request", `name: No score is named "${asked}". Use one of ${known}.`);
    }
    const selection = await selectionOf(ledger, query);
    const hasScores = async (name: string) =>
      !(await usage.scanScores(selection, name)[Symbol.asyncIterator]().next()).done;
    let name = asked;
    // Teams measure different things, so under a filter the commonest name may have no scores.
    for (const candidate of names) if (!name && (await hasScores(candidate.name))) name = candidate.name;
    const { Experiment } = await analysis();
    const experiment = new Experiment(
      book,
      teamFinder(selection.teamRules),
      by,
      query.tz,
      names.length > 0 && (await loadTotal(ledger, query)).lost_responses > 0,
    );
    if (name) for await (const one of usage.scanScores(selection, name, "unscored")) experiment.add(one);
    name ??= names[0]?.name;
    const { verdict, ...result } = experiment.result();
    return {
      ...scopeOf(query),
      by: by ?? null,
      name: name ?? null,
      names,
      /** Scores of this name whose conversation is in no log, whatever the period and filter. */
      unmatched_scores: names.find((one) => one.name === name)?.unmatched ?? 0,
      verdict: verdict ?? (names.length ? "No conversation here has a score." : "There are no scores yet."),
      ...result,
    };
  },
});

const SETUP_DIMENSIONS = ["executor_model", "advisor_model", "model", "role", "effort"];

/** A setup's scores count whenever they were given, and a filter on one setup must not hide the other. */
async function loadQuality(ledger: Ledger, { tz, filter }: Query) {
  const names = await ledger.usage.scoreNames(MOST_NAMES);
  if (names.length === 0) return undefined;
  const { Quality } = await analysis();
  const selection = await selectionOf(ledger, {
    tz,
    filter: filter.filter(({ name }) => !SETUP_DIMENSIONS.includes(name)),
  });
  const quality = new Quality(ledger.book, teamFinder(selection.teamRules));
  for (const { name } of names)
    for await (const conversation of ledger.usage.scanScores(selection, name)) quality.add(name, conversation);
  return quality;
}

/** What the scores say of each trade-off of a plan. Undefined where there are none. */
export async function loadTradeOffScorer(ledger: Ledger, query: Query): Promise<TradeOffScorer | undefined> {
  const quality = await loadQuality(ledger, query);
  return quality && (await analysis()).tradeOffScorer(quality);
}

/** Where a team with scores took up another cap, model or effort: whether its success held. */
export async function loadSuccessChanges(ledger: Ledger, query: Query) {
  const quality = await loadQuality(ledger, query);
  return quality ? (await analysis()).setupChanges(quality, query) : [];
}
