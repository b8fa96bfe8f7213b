import { addTokens, noTokens, type Tokens } from "@/lib/usage/tokens";
import { areEqual, Balance, sizeOf } from "./balance";
import { executorTokensOf, type RunningTotal, type Sessions, type Spent, spentBy } from "./sessions";

/** Finds where in its session each running total stands: the responses that it showed, and the last one before it. */
export function placeTotals(sessions: Sessions) {
  const byId = new Map(sessions.responses.map((spent) => [spent.merged.record.id, spent]));
  const mainThreadOf = (total: RunningTotal) =>
    sessions.heldBy(total.session).filter(({ merged }) => !merged.record.thread);
  const results = sessions.totals.filter((total) => total.mainThread);
  const costStates = sessions.totals.filter((total) => !total.mainThread);

  for (const total of results)
    claim(
      total,
      (total.merged.record.run_responses ?? []).flatMap((id) => byId.get(id) ?? []),
    );
  for (const total of costStates) {
    const time = total.merged.record.time ?? 0;
    total.last = mainThreadOf(total).findLast(({ merged }) => (merged.time ?? 0) <= time);
  }
  // The largest total goes first, since it takes the latest of several stretches of responses with the same sum.
  for (const total of results.toReversed()) {
    const twin = costStates.find(
      (other) =>
        other.session === total.session && other.totals.covers(total.totals) && total.totals.covers(other.totals),
    );
    total.countBegan = twin?.countBegan;
    if (total.responses.length === 0) {
      const until = twin?.last?.merged.time;
      const free = mainThreadOf(total).filter((spent) => !spent.owner && (!until || (spent.merged.time ?? 0) <= until));
      const stretches = stretchesThatSumTo(total.mainThread as Tokens, free);
      const reached = reachOf(total, sessions);
      const stretch = stretches.findLast((one) => reached.has(one.at(-1) as Spent)) ?? stretches[0];
      claim(total, stretch ?? lastRequestAmong(total, free));
      itemiseLastRequest(total);
    }
    total.last ??= twin?.last;
    nameModel(total);
  }
}

/** An output without `modelUsage` names no model, so it takes that of its responses, or else of the import. */
function nameModel(total: RunningTotal) {
  const unnamed = total.totals.byModel.get("");
  if (!unnamed || total.totals.byModel.size > 1) return;
  const model = total.last?.merged.record.model ?? total.merged.defaults.model;
  total.totals = new Balance([{ ...unnamed, model }]);
  total.share = total.totals;
}

function claim(total: RunningTotal, responses: Spent[]) {
  total.responses = responses
    .filter((spent) => !spent.owner)
    .sort((a, b) => (a.merged.time ?? 0) - (b.merged.time ?? 0));
  total.last = total.responses.findLast(({ merged }) => !merged.record.thread);
  for (const spent of total.responses) {
    spent.owner = total;
    spent.merged.record.conversation = total.merged.record.conversation ?? spent.merged.record.conversation;
  }
}

/** Plain `json` output names no response, but its usage is the exact sum of those in a row that the run made. */
function stretchesThatSumTo(wanted: Tokens, responses: Spent[]): Spent[][] {
  const stretches: Spent[][] = [];
  const sum = noTokens();
  let first = 0;
  for (const [last, spent] of responses.entries()) {
    addTokens(sum, spent.executorTokens);
    while (sizeOf(sum) > sizeOf(wanted)) addTokens(sum, (responses[first++] as Spent).executorTokens, -1);
    if (first <= last && areEqual(sum, wanted)) stretches.push(responses.slice(first, last + 1));
  }
  return stretches;
}

/** The session's first responses, as many as a running total has room for. */
function reachOf({ session, totals }: RunningTotal, sessions: Sessions): Set<Spent> {
  const reached = new Set<Spent>();
  const sum = new Balance();
  for (const spent of sessions.heldBy(session)) {
    if (!totals.covers(sum.add(spent.tokens))) break;
    reached.add(spent);
  }
  return reached;
}

function lastRequestAmong({ merged }: RunningTotal, responses: Spent[]): Spent[] {
  const iterations = merged.record.run?.last_request;
  const match = iterations && responses.find((spent) => areEqual(spent.executorTokens, executorTokensOf(iterations)));
  return match ? [match] : [];
}

/**
 * Gives a run's last response the iterations from the run's result, which name the advisor, where the response's own
 * log has none.
 */
function itemiseLastRequest({ merged, last }: RunningTotal) {
  const iterations = merged.record.run?.last_request;
  if (
    !iterations ||
    !last ||
    last.merged.record.usage?.itemised ||
    !areEqual(last.executorTokens, executorTokensOf(iterations))
  )
    return;
  last.merged.record.usage = { itemised: true, final: true, iterations };
  last.tokens = spentBy(last.merged).tokens;
}
