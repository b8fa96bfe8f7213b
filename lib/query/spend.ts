import { listed } from "@/lib/format";
import { usd, usdOrNull } from "@/lib/usage/pricing/money";
import type { Breakdown, Entry } from "./entries";
import { entriesIn } from "./entries";
import type { Assessment, GapKind } from "./gaps";
import { assess, mostAddedBy } from "./gaps";
import type { Ledger } from "./ledger";
import type { Query } from "./query";
import { selectionOf } from "./selection";
import { splitFields, tally, truncationRate } from "./tally";

export interface Spend extends Assessment {
  entries: Entry[];
}

/** A query's priced sums, with its responses counted and all that their total cannot know. */
export async function loadSpend(ledger: Ledger, query: Query, breakdown?: Breakdown): Promise<Spend> {
  const selection = await selectionOf(ledger, query);
  const entries = await entriesIn(ledger, selection, query.tz, breakdown);
  return { entries, ...(await assess(ledger, selection, query.tz, entries)) };
}

export const loadTotal = async (ledger: Ledger, query: Query) => totalOf(await loadSpend(ledger, query));

export function totalOf({ entries, responses, undatedResponses, gaps }: Spend) {
  const sum = tally(entries);
  const cost = sum.cost ?? 0n;
  const gap = (kind: GapKind) => gaps.find((one) => one.kind === kind);
  const most = mostAddedBy(gaps);
  return {
    ...splitFields(sum),
    cost_usd: usd(cost),
    /** The true cost lies between these two. The second is null where a gap could hide any amount. */
    cost_low_usd: usd(cost - (gap("may_repeat")?.cost ?? 0n)),
    cost_high_usd: most === null ? null : usd(cost + most),
    responses,
    unpriced_responses: gap("unpriced")?.count ?? 0,
    unfinished_responses: gap("unfinished")?.count ?? 0,
    undated_responses: undatedResponses,
    /** Responses known only from logs that leave the advisor's cost out. */
    executor_only_responses: gap("executor_only")?.count ?? 0,
    lost_responses: gap("lost")?.count ?? 0,
    missing_subagents: gap("missing_subagents")?.count ?? 0,
    truncated_calls: sum.outcomes.truncated,
    failed_calls: sum.outcomes.failed,
    unanswered_calls: sum.outcomes.unanswered,
    unknown_calls: sum.outcomes.unknown,
    unmetered_calls: gap("unmetered")?.count ?? 0,
    truncation_rate: truncationRate(sum),
    may_repeat_usd: usd(gap("may_repeat")?.cost ?? 0n),
    reported_usd: usd(gap("reported")?.cost ?? 0n),
    unpriced_tokens: sum.unpricedTokens,
    gaps: gaps.map(({ kind, what, why, adds }) => ({ kind, what, why, most_usd: usdOrNull(adds) })),
  };
}

export type Total = ReturnType<typeof totalOf>;

/** The gaps that could make the true cost higher. No verdict may say that all is well without getting past these. */
export const openGaps = ({ gaps }: Pick<Total, "gaps">) => gaps.filter(({ most_usd }) => most_usd !== "0");

/** As in "3 unpriced responses and 1 lost response". */
export const gapList = (gaps: { what: string }[]) => listed(gaps.map(({ what }) => what));

/** True if a total has traffic, and none of it has a known cost. */
export const isCostUnknown = (total: Total) =>
  total.cost_usd === "0" && total.unpriced_tokens + total.unmetered_calls + total.lost_responses > 0;

/** False only where it is known that no advisor took part. Pages then leave out all that is about it. */
export const showsAdvisor = ({ advisor_calls, advisor_usd }: Pick<Total, "advisor_calls" | "advisor_usd">) =>
  advisor_calls > 0 || advisor_usd !== "0";
