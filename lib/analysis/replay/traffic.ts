import { DAY_MS } from "@/lib/calendar";
import { getOrCreate, groupBy, isSameData } from "@/lib/collections";
import { LIFE_MS } from "@/lib/usage/derive/cache-misses";
import type { Money } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import { wasteOf } from "@/lib/usage/pricing/price-book";
import type { MissedTokens } from "@/lib/usage/tokens";
import { missedTokenCount } from "@/lib/usage/tokens";
import { loggedCaching } from "./chains";
import type { Call, Conversation, Pass, Row } from "./conversation";
import { isPriced } from "./conversation";
import { CostliestMisses } from "./costliest-misses";
import { Histogram } from "./histogram";
import type { Asked } from "./lever";
import { OriginSums, splitPrompts } from "./origins";
import { PracticeCounts, practiceOf } from "./practice";
import { LEVERS } from "./scenario";
import type { Caching } from "./sums";
import { Sums } from "./sums";
import type { WorkloadId } from "./workload";
import { findOrAdd, workloadFinder } from "./workload";

/** A whole conversation, and the part of it that a query counts. */
export interface Counted {
  conversation: Conversation;
  calls: Call[];
  passes: Pass[];
}

/** The settings that some rows ran under, by a scenario's names. Undefined is not shown by the log, and null is not set. */
export interface Ran {
  advisor?: string | null;
  caching?: Caching;
  max_tokens?: number | null;
  max_uses?: number | null;
  executor?: string;
  executor_cache?: Caching;
  subagent_cache?: Caching;
  mended?: boolean;
  batch?: boolean;
}

export function ranOfCall(call: Call): Ran {
  const { options } = call.labels;
  return {
    advisor: call.rateClass.model ?? undefined,
    caching: loggedCaching(call),
    max_tokens: options && (options.max_tokens ?? null),
    max_uses: options && (options.max_uses ?? null),
  };
}

/** Only Claude Code sets its subagents' cache apart. */
const isOfSubagent = ({ labels }: Row) => Boolean(labels.subagent) && labels.source === "claude_code";

export const ranOfPass = (pass: Pass, { executor }: WorkloadId): Ran => ({
  executor: executor ?? undefined,
  [isOfSubagent(pass) ? "subagent_cache" : "executor_cache"]: pass.chain.ttl,
  mended: pass.chain.breaks === undefined ? undefined : !pass.chain.breaks,
  batch: Boolean(pass.kind.batch),
});

interface Traits {
  ran: Ran;
  /** True for a group of advisor calls, false for a group of passes. */
  isCalls: boolean;
  isDated: boolean;
  isSubagent: boolean;
  /** For passes: whether their threads had more than one, and the model that their conversation consulted. */
  isChained?: boolean;
  consulted?: string;
}

/** The rows of one workload that ran alike. Each lever keeps its own sums beside these. */
export interface Group extends Traits {
  workload: WorkloadId;
  book: PriceBook;
  sums: Sums;
  rowsByDay: Map<string, number>;
}

export interface Workload {
  id: WorkloadId;
  groups: Group[];
  conversations: number;
  offeredConversations: number;
  /** Which response made the first call, in the conversations that offered the advisor and consulted it. */
  firstCallTurns: Histogram;
  /** The conversations of one finished request, by their UTC hour. */
  loneRequestHours: Histogram;
  origins: OriginSums;
  practice: PracticeCounts;
  /** The misses that came after a pause which no cache outlasts, and what they cost beyond a read. */
  resumes: { count: number; tokens: number; wasted: Money };
}

export const callsIn = (groups: Group[]) => groups.filter((group) => group.isCalls);
export const passesIn = (groups: Group[]) => groups.filter((group) => !group.isCalls);
export const sumsOf = (groups: Group[]) => Sums.of(groups.map((group) => group.sums));
export const daysOf = (groups: Group[]) =>
  [...new Set(groups.flatMap(({ rowsByDay }) => [...rowsByDay.keys()]))].sort();

function addResume({ resumes }: Workload, { time, before, rateClass, kind }: Pass, missed: MissedTokens) {
  if (kind.miss !== "expired" || !rateClass.rates || (time ?? 0) - (before?.time ?? 0) <= LIFE_MS["1h"]) return;
  resumes.count++;
  resumes.tokens += missedTokenCount(missed);
  resumes.wasted += wasteOf(missed, rateClass.rates);
}

/** Sums conversations as they stream by. Its size follows the workloads and their settings, and not the traffic. */
export class Traffic {
  readonly costliestMisses = new CostliestMisses();
  private readonly byId = new Map<WorkloadId, Workload & { traits: Traits[] }>();

  constructor(
    private readonly book: PriceBook,
    private readonly dayOf: (time: number) => string,
    private readonly asked: Asked = {},
    /**
     * The tools that count as writing. Without them, the replay skips what only plans need: what fills the prompts, and
     * when the advisor is consulted.
     */
    private readonly writeTools?: string[],
    readonly idOf = workloadFinder(book),
  ) {}

  get workloads(): Workload[] {
    return [...this.byId.values()];
  }

  get groups(): Group[] {
    return this.workloads.flatMap((workload) => workload.groups);
  }

  add({ conversation, calls, passes }: Counted) {
    for (const call of calls) {
      const traits = {
        ran: ranOfCall(call),
        isCalls: true,
        isDated: call.time !== null,
        isSubagent: isOfSubagent(call),
      };
      this.addRow(call, this.groupOf(this.idOf(call), traits));
    }
    for (const [id, own] of groupBy(passes, this.idOf)) this.addPasses(id, own);
    for (const lever of LEVERS) lever.add?.(conversation, this.asked);
    for (const rows of [calls, passes]) for (const row of rows) row.group = undefined;
  }

  private addPasses(id: WorkloadId, passes: [Pass, ...Pass[]]) {
    const [{ conversation, time }] = passes;
    const first = conversation.calls.find(isPriced)?.rateClass.model ?? undefined;
    const consulted = first && (id.advisor && this.book.priceOf(id.advisor, null) ? id.advisor : first);
    let last: Pass | undefined;
    for (const pass of passes) {
      const isDated = pass.time !== null;
      const isAlike =
        last?.chain === pass.chain && last.group?.isDated === isDated && last.kind.batch === pass.kind.batch;
      const group = isAlike
        ? (last?.group as Group)
        : this.groupOf(id, {
            ran: ranOfPass(pass, id),
            isCalls: false,
            isDated,
            isSubagent: isOfSubagent(pass),
            isChained: pass.chain.isChained,
            consulted,
          });
      this.addRow(pass, group);
      last = pass;
    }
    this.costliestMisses.add(id, passes);

    const workload = this.workloadOf(id);
    workload.conversations++;
    if (conversation.isLoneRequest && time) workload.loneRequestHours.add(Math.floor((24 * (time % DAY_MS)) / DAY_MS));
    const isOffered = passes.some((pass) => pass.labels.offered);
    if (this.writeTools) {
      splitPrompts(conversation, (row) => row.group?.workload === id, workload.origins.add);
      if (isOffered) workload.practice.add(practiceOf(conversation, this.writeTools));
      for (const pass of passes) if (pass.missed) addResume(workload, pass, pass.missed);
    }
    if (!isOffered) return;
    workload.offeredConversations++;
    if (conversation.calls[0]) workload.firstCallTurns.add(conversation.calls[0].responseNumber);
  }

  private addRow(row: Row, group: Group) {
    row.group = group;
    group.sums.add(row);
    if (row.time === null) return;
    const day = this.dayOf(row.time);
    group.rowsByDay.set(day, (group.rowsByDay.get(day) ?? 0) + 1);
  }

  private groupOf(id: WorkloadId, wanted: Traits): Group {
    const { groups, traits } = this.workloadOf(id);
    const index = traits.indexOf(
      findOrAdd(
        traits,
        (known) => isSameData(known, wanted),
        () => wanted,
      ),
    );
    groups[index] ??= {
      ...wanted,
      workload: id,
      book: this.book,
      sums: new Sums(wanted.isCalls),
      rowsByDay: new Map(),
    };
    return groups[index];
  }

  private workloadOf(id: WorkloadId) {
    return getOrCreate(this.byId, id, () => ({
      ...{ id, groups: [], traits: [], conversations: 0, offeredConversations: 0 },
      ...{ firstCallTurns: new Histogram(), loneRequestHours: new Histogram() },
      ...{ origins: new OriginSums(), practice: new PracticeCounts(), resumes: { count: 0, tokens: 0, wasted: 0n } },
    }));
  }
}
