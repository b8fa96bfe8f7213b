import { getOrCreate, groupBy } from "@/lib/collections";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { CallGroup } from "./call-group";
import { type Call, type Conversation, isPriced, type Pass } from "./conversation";
import { Histogram } from "./histogram";
import { LimitSums } from "./limit-sums";
import { type CallSettings, isSameSettings, RecentUses, settingsOf } from "./settings";
import { type Caching, Sums } from "./sums";
import { findOrAdd, type Team, type WorkloadId, workloadFinder } from "./workload";

/** A whole conversation, and the part of it that a query counts. */
export interface Counted {
  conversation: Conversation;
  calls: Call[];
  passes: Pass[];
}

/** One workload's passes that ran alike. */
export interface PassGroup {
  workload: WorkloadId;
  /** The group of their conversation's last call in this workload. */
  calls: CallGroup | undefined;
  /** The model that their conversation consulted, if it did. */
  consulted: string | undefined;
  /** Those that carried advice back to the executor, and the others. */
  afterAdvice: Sums;
  others: Sums;
}

/** What is known of a workload once its conversations have been seen. */
export class WorkloadSums {
  readonly calls: CallGroup[] = [];
  readonly passes: PassGroup[] = [];
  readonly recentCalls = new RecentUses<CallSettings>();
  offeredConversations = 0;
  /** Which response made the first call, in the conversations that offered the advisor and consulted it. */
  readonly firstCallTurns = new Histogram();
  /** Conversations in which caching was switched, by the settings that they used. */
  readonly switched = new Map<string, { settings: Caching[]; conversations: number; calls: Sums }>();

  constructor(
    readonly id: WorkloadId,
    /** Shared by the workloads of one team and executor, since it shows when one advisor replaced another. */
    readonly recentAdvisors: RecentUses<CallSettings>,
  ) {}

  groupOf(call: Call): CallGroup {
    const settings = settingsOf(call);
    const group = findOrAdd(
      this.calls,
      (known) => isSameSettings(known.settings, settings),
      () => new CallGroup(this.id, settings),
    );
    this.recentCalls.add(call.at, group.settings);
    this.recentAdvisors.add(call.at, group.settings);
    return group;
  }
}

/** Sums conversations as they stream by. Its size follows the workloads and their settings, and not the traffic. */
export class Traffic {
  private readonly byId = new Map<WorkloadId, WorkloadSums>();
  private readonly advisorHistories = new Map<Team, Map<string | null, RecentUses<CallSettings>>>();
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

  get calls(): CallGroup[] {
    return this.workloads.flatMap((workload) => workload.calls);
  }

  get passes(): PassGroup[] {
    return this.workloads.flatMap((workload) => workload.passes);
  }

  add({ conversation, calls, passes }: Counted) {
    const lastGroups = calls.length > 0 ? this.addCalls(conversation, calls) : undefined;
    const [firstCall] = conversation.calls;
    const firstAdvisor = conversation.calls.find(isPriced)?.tariff.model ?? undefined;
    for (const [id, own] of groupBy(passes, this.idOf)) {
      const workload = this.sumsOf(id);
      const last = lastGroups?.get(id);
      const model = firstAdvisor && (id.advisor && this.isPriced(id.advisor) ? id.advisor : firstAdvisor);
      const group = findOrAdd(
        workload.passes,
        (known) => known.calls === last && known.consulted === model,
        () => ({ workload: id, calls: last, consulted: model, afterAdvice: new Sums(), others: new Sums() }),
      );
      for (const pass of own) (pass.followsAdvice ? group.afterAdvice : group.others).add(pass);
      if (!own.some((pass) => pass.labels.offered)) continue;
      workload.offeredConversations++;
      if (firstCall) workload.firstCallTurns.add(firstCall.responseNumber);
    }
  }

  private isPriced(model: string): boolean {
    return getOrCreate(this.pricedModels, model, () => Boolean(this.book.priceOf(model, null)));
  }

  private addCalls(conversation: Conversation, calls: Call[]) {
    const lastGroups = new Map<WorkloadId, CallGroup>();
    const limitsOf = new Map<Call, LimitSums>();
    for (const [id, own] of groupBy(calls, this.idOf)) {
      const workload = this.sumsOf(id);
      for (const call of own) {
        const group = workload.groupOf(call);
        group.add(call);
        if (isPriced(call)) limitsOf.set(call, group.limits);
        lastGroups.set(id, group);
      }
      lastGroups.get(id)?.addConversation(own);
      if (own.length > 1) noteSwitchedCaching(workload, own);
    }
    LimitSums.add(conversation.calls, this.maxUsesTried, (call) => limitsOf.get(call));
    return lastGroups;
  }

  private sumsOf(id: WorkloadId): WorkloadSums {
    return getOrCreate(this.byId, id, () => {
      const ofTeam = getOrCreate(this.advisorHistories, id.team, () => new Map());
      return new WorkloadSums(
        id,
        getOrCreate(ofTeam, id.executor, () => new RecentUses()),
      );
    });
  }
}

function noteSwitchedCaching({ switched }: WorkloadSums, calls: Call[]) {
  const logged = calls.filter((call) => call.labels.options && isPriced(call));
  const cachingOf = (call: Call): Caching => call.labels.options?.caching ?? "off";
  if (logged.every((call) => cachingOf(call) === cachingOf(logged[0] as Call))) return;
  const settings = [...new Set(logged.map(cachingOf))].sort();
  const sums = getOrCreate(switched, settings.join(), () => ({ settings, conversations: 0, calls: new Sums() }));
  sums.conversations++;
  for (const call of logged) sums.calls.add(call);
}
