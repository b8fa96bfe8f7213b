import { addTokens, noTokens, type Tokens } from "@/lib/usage/tokens";
import { areEqual, sizeOf } from "./balance";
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
  for (const total of results) {
    const twin = costStates.find(
      (other) =>
        other.session === total.session && other.totals.covers(total.totals) && total.totals.covers(other.totals),
    );
    total.countBegan = twin?.countBegan;
    if (total.responses.length === 0) {
      const until = twin?.last?.merged.time;
      const free = mainThreadOf(total).filter((spent) => !spent.owner && (!until || (spent.merged.time ?? 0) <= until));
      claim(total, stretchThatSumsTo(total.mainThread as Tokens, free) ?? lastRequestAmong(total, free));
      itemiseLastRequest(total);
    }
    total.last ??= twin?.last;
  }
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
function stretchThatSumsTo(wanted: Tokens, responses: Spent[]): Spent[] | undefined {
  const sum = noTokens();
  let first = 0;
  for (const [last, spent] of responses.entries()) {
    addTokens(sum, spent.executorTokens);
    while (sizeOf(sum) > sizeOf(wanted)) addTokens(sum, (responses[first++] as Spent).executorTokens, -1);
    if (first <= last && areEqual(sum, wanted)) return responses.slice(first, last + 1);
  }
  return undefined;
}

function lastRequestAmong({ merged }: RunningTotal, responses: Spent[]): Spent[] {
  const iterations = merged.record.run?.last_request;
  const match = iterations && responses.find((spent) => areEqual(spent.executorTokens, executorTokensOf(iterations)));
  return match ? [match] : [];
}

/** The result's own iterations name the advisor, where the response came by a way that does not. */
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
