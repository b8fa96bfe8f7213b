import { getOrCreate } from "@/lib/collections";
import { cacheUseOf } from "./cache-replay";
import type { Call } from "./conversation";
import { Sums, sumsAt } from "./sums";

export interface CallLimits {
  maxUses?: number;
  perConversation?: number;
}

export const LARGEST_LIMIT = 1000;

/** The values of max_uses that every replay tries. */
export const LIMITS_TRIED = [1, 2, 3, 4, 5, 6, 7, 8];

/** The priced calls that limits would keep. Each list is indexed by a call's number in its conversation. */
export class LimitSums {
  /** As logged, by the length of the conversation's longest turn. */
  private readonly whole = new Map<number, Sums[]>();
  /** Replayed under each max_uses, for the conversations that it would cut. */
  private readonly cut = new Map<number, Sums[]>();

  /** Limits run over the whole conversation. `sumsOf` says where a call is counted, if it is. */
  static add(calls: Call[], maxUsesTried: number[], sumsOf: (call: Call) => LimitSums | undefined) {
    const metered = calls.filter((call) => !call.kind.tokenless);
    const longestTurn = metered.reduce((most, call) => Math.max(most, call.numberInTurn), 0);
    const at = (lists: Map<number, Sums[]>, key: number, index: number) =>
      sumsAt(
        getOrCreate(lists, key, () => []),
        Math.min(index + 1, LARGEST_LIMIT + 1),
      );
    const leastThatKeepsAll = maxUsesTried.find((limit) => limit >= longestTurn) ?? Infinity;
    metered.forEach((call, index) => {
      const own = sumsOf(call);
      if (own) at(own.whole, leastThatKeepsAll, index).add(call);
    });
    for (const maxUses of maxUsesTried) {
      if (maxUses >= longestTurn) break;
      // A call that max_uses stops takes nothing from the conversation's budget, and leaves nothing in the cache.
      let index = 0;
      for (const call of metered) {
        if (call.numberInTurn > maxUses) continue;
        let { previous, tariff, tokens } = call;
        while (previous && previous.numberInTurn > maxUses) previous = previous.previous;
        const own = sumsOf(call);
        const { cacheable, read5m, read1h } = cacheUseOf(call, previous, tariff.minCachedPrompt);
        if (own) at(own.cut, maxUses, index).add({ tariff, tokens, cacheable, read5m, read1h });
        index++;
      }
    }
  }

  /** `maxUses` must be one that was tried. */
  keptBy({ maxUses = Infinity, perConversation = Infinity }: CallLimits): Sums {
    const uncut = [...this.whole].filter(([limit]) => limit <= maxUses).map(([, list]) => list);
    return Sums.of([...uncut, this.cut.get(maxUses) ?? []].flatMap((list) => list.slice(0, perConversation + 1)));
  }
}
