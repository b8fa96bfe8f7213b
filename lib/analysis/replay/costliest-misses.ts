import { ascending, countOf } from "@/lib/collections";
import { type Money, sumMoney } from "@/lib/usage/pricing/money";
import { wasteOf } from "@/lib/usage/pricing/price-book";
import type { Pass } from "./conversation";
import type { WorkloadId } from "./workload";

const KEPT = 5;

interface Missing {
  workload: WorkloadId;
  conversation: string;
  misses: number;
  wasted: Money;
  rank: number;
}

/** Each workload's few conversations whose cache misses cost the most. */
export class CostliestMisses {
  private readonly byWorkload = new Map<WorkloadId, Missing[]>();

  add(workload: WorkloadId, passes: [Pass, ...Pass[]]) {
    // One workload's rates hardly differ, so tokens weighed by their kind of write rank it without pricing each row.
    let rank = 0;
    for (const { missed } of passes)
      if (missed) rank += 0.9 * missed.input + 1.15 * missed.write_5m + 1.9 * missed.write_1h;
    if (rank === 0) return;
    const kept = this.byWorkload.get(workload) ?? [];
    if (rank <= (kept[KEPT - 1]?.rank ?? 0)) return;
    kept.push({
      workload,
      conversation: passes[0].conversation.name,
      misses: countOf(passes, (pass) => Boolean(pass.missed)),
      wasted: sumMoney(passes, ({ missed, rateClass }) =>
        missed && rateClass.rates ? wasteOf(missed, rateClass.rates) : null,
      ),
      rank,
    });
    this.byWorkload.set(workload, kept.sort((a, b) => b.rank - a.rank).slice(0, KEPT));
  }

  among(workloads: Iterable<WorkloadId>): Missing[] {
    return [...workloads]
      .flatMap((workload) => this.byWorkload.get(workload) ?? [])
      .filter((one) => one.wasted > 0n)
      .sort((a, b) => ascending(b.wasted, a.wasted))
      .slice(0, KEPT);
  }
}
