import { getOrCreate, groupBy } from "@/lib/collections";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { type Call, type Conversation, isPriced, type Pass } from "./conversation";
import { CostliestMisses } from "./costliest-misses";
import { LimitSums } from "./limit-sums";
import type { CallSettings } from "./settings";
import { type WorkloadId, workloadFinder } from "./workload";
import { WorkloadSums } from "./workload-sums";

/** A whole conversation, and the part of it that a query counts. */
export interface Counted {
  conversation: Conversation;
  calls: Call[];
  passes: Pass[];
}

/** Sums conversations as they stream by. Its size follows the workloads and their settings, and not the traffic. */
export class Traffic {
  readonly costliestMisses = new CostliestMisses();
  /** The times of the first and the last dated row. */
  first = Infinity;
  last = -Infinity;
  private readonly byId = new Map<WorkloadId, WorkloadSums>();
  private readonly pricedModels = new Map<string, boolean>();
  private readonly idOf: ReturnType<typeof workloadFinder>;

  constructor(
    readonly book: PriceBook,
    /** Ascending. */
    private readonly maxUsesTried: number[],
  ) {
    this.idOf = workloadFinder(book);
  }

  get workloads(): WorkloadSums[] {
    return [...this.byId.values()];
  }

  add({ conversation, calls, passes }: Counted) {
    const calledUnder = calls.length > 0 ? this.addCalls(conversation, calls) : undefined;
    const firstAdvisor = conversation.calls.find(isPriced)?.tariff.model ?? undefined;
    for (const [id, own] of groupBy(passes, this.idOf)) {
      const consulted = firstAdvisor && (id.advisor && this.hasPrice(id.advisor) ? id.advisor : firstAdvisor);
      this.sumsOf(id).addPasses(own, calledUnder?.get(id), consulted);
      this.costliestMisses.add(id, own);
    }
    for (const { time } of passes.length > 0 ? passes : calls) {
      if (time === null) continue;
      if (time < this.first) this.first = time;
      if (time > this.last) this.last = time;
    }
  }

  private addCalls(conversation: Conversation, calls: Call[]) {
    const calledUnder = new Map<WorkloadId, CallSettings | undefined>();
    const limitsOf = new Map<Call, LimitSums>();
    for (const [id, own] of groupBy(calls, this.idOf)) calledUnder.set(id, this.sumsOf(id).addCalls(own, limitsOf));
    LimitSums.add(conversation.calls, this.maxUsesTried, (call) => limitsOf.get(call));
    return calledUnder;
  }

  private hasPrice(model: string): boolean {
    return getOrCreate(this.pricedModels, model, () => Boolean(this.book.priceOf(model, null)));
  }

  private sumsOf(id: WorkloadId): WorkloadSums {
    return getOrCreate(this.byId, id, () => new WorkloadSums(id));
  }
}
