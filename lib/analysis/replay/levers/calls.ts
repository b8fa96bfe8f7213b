import { getOrCreate, groupBy, memoized, sumOf } from "@/lib/collections";
import { noTokens } from "@/lib/usage/tokens";
import { cacheUseOf, shortfallOf } from "../chains";
import type { Call, Conversation } from "../conversation";
import { isPriced } from "../conversation";
import { Histogram } from "../histogram";
import type { Lever } from "../lever";
import { partsOf } from "../lever";
import { Sums, sumsAt } from "../sums";
import type { Group } from "../traffic";
import { ttlOf } from "./executor-cache";

interface Settings {
  max_uses?: number;
  per_conversation?: number;
}

export const LARGEST_LIMIT = 1000;

/** The values of max_uses that every replay tries. */
export const LIMITS_TRIED = [1, 2, 3, 4, 5, 6, 7, 8];

/** Each list of sums is indexed by a number of calls in a conversation. */
const ownOf = memoized((_: Group) => ({
  /** The calls as logged, by the least max_uses that keeps all of their conversation. */
  whole: new Map<number, Sums[]>(),
  /** The calls that each max_uses keeps, in the conversations that it cuts. */
  cut: new Map<number, Sums[]>(),
  /** The first pass after so many calls. Withdrawing the tool there would take its cache away. */
  firstPassAfter: [] as Sums[],
  callsPerConversation: new Histogram(),
  /** How many calls were asked for in each turn in which max_uses refused one. */
  turnsAtLimit: new Histogram(),
}));

export const histogramOf = (groups: Group[], what: "callsPerConversation" | "turnsAtLimit") =>
  Histogram.of(groups.map((group) => ownOf(group)[what]));

export const wasRefused = ({ errorCode }: Call["kind"]) => errorCode === "max_uses_exceeded";

const cellOf = (lists: Map<number, Sums[]>, maxUses: number, index: number) =>
  sumsAt(
    getOrCreate(lists, maxUses, () => []),
    Math.min(index + 1, LARGEST_LIMIT + 1),
    true,
  );

function addKept(metered: Call[], maxUsesTried: number[]) {
  const longestTurn = metered.reduce((most, call) => Math.max(most, call.numberInTurn), 0);
  const leastThatKeepsAll = maxUsesTried.find((limit) => limit >= longestTurn) ?? Infinity;
  for (const [index, call] of metered.entries())
    if (call.group) cellOf(ownOf(call.group).whole, leastThatKeepsAll, index).add(call);
  for (const maxUses of maxUsesTried.filter((limit) => limit < longestTurn)) {
    // A call that max_uses stops takes nothing from the conversation's budget, and leaves nothing in the cache.
    for (const [index, call] of keptCalls(metered, { max_uses: maxUses }).entries()) {
      let { previous, rateClass, tokens, group } = call;
      while (previous && previous.numberInTurn > maxUses) previous = previous.previous;
      const use = cacheUseOf(call, previous, rateClass.minCachedPrompt);
      if (group)
        cellOf(ownOf(group).cut, maxUses, index).add({ rateClass, tokens, ...use, broken: shortfallOf(call, use) });
    }
  }
}

/** The metered calls of a conversation that both limits let through. */
export const keptCalls = (calls: Call[], { max_uses = Infinity, per_conversation }: Settings) =>
  calls.filter((call) => !call.kind.tokenless && call.numberInTurn <= max_uses).slice(0, per_conversation);

function addCounts({ calls, passes }: Conversation) {
  let reached = 0;
  for (const pass of passes) {
    while (pass.rateClass.isExecutorPass && reached < Math.min(pass.callsBefore, LARGEST_LIMIT)) {
      reached++;
      if (pass.group) sumsAt(ownOf(pass.group).firstPassAfter, reached).add(pass);
    }
  }
  const counted = calls.filter((call) => call.group);
  const own = counted[0]?.group && ownOf(counted[0].group);
  if (counted.some(isPriced)) own?.callsPerConversation.add(counted.filter(isPriced).length);
  if (!counted.some(({ kind }) => wasRefused(kind))) return;
  for (const turn of groupBy(counted, (call) => call.turn).values())
    if (turn.some(({ kind }) => wasRefused(kind))) own?.turnsAtLimit.add(turn.length);
}

/** The sums of the calls that both limits let through. `max_uses` must be a value that the replay tried. */
function keptBy(group: Group, { max_uses = Infinity, per_conversation = Infinity }: Settings): Sums {
  const { whole, cut } = ownOf(group);
  const uncut = [...whole].filter(([limit]) => limit <= max_uses).map(([, list]) => list);
  return Sums.of([...uncut, cut.get(max_uses) ?? []].flatMap((list) => list.slice(0, per_conversation + 1)));
}

export const droppedBy = (groups: Group[], limits: Settings) =>
  sumOf(groups, (group) => (group.isCalls ? group.sums.priced().rows - keptBy(group, limits).priced().rows : 0));

export const callLimits: Lever<Settings & Parameters<typeof ttlOf>[1]> = {
  add(conversation, { max_uses }) {
    if (conversation.calls.length === 0) return;
    addKept(
      conversation.calls.filter((call) => !call.kind.tokenless),
      max_uses && max_uses > LIMITS_TRIED.length ? [...LIMITS_TRIED, max_uses] : LIMITS_TRIED,
    );
    addCounts(conversation);
  },

  apply(parts, group, settings) {
    const { max_uses, per_conversation } = settings;
    if (group.isCalls) return max_uses || per_conversation ? partsOf(keptBy(group, settings)) : parts;
    if (!per_conversation) return parts;
    const written = (ttlOf(group, settings) ?? ttlOf(group, group.ran)) === "1h" ? "write_1h" : "write_5m";
    const lost = ownOf(group).firstPassAfter[per_conversation];
    return [
      ...parts,
      ...partsOf(lost, ({ cache_read }) => ({ ...noTokens(), cache_read: -cache_read, [written]: cache_read })),
    ];
  },
};
