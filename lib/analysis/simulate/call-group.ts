import { getOrCreate, groupBy, sumOf } from "@/lib/collections";
import type { AdvisorOptions } from "@/lib/usage/record";
import { Activity } from "./activity";
import { type Call, gapBefore, isPriced } from "./conversation";
import { Histogram } from "./histogram";
import { LimitSums } from "./limit-sums";
import type { CallSettings } from "./settings";
import { Sums, sumsAt } from "./sums";
import type { Tariff } from "./tariff";
import type { WorkloadId } from "./workload";

export const LONGEST_CHAIN_SHOWN = 10;

/** All that the simulators and the rules need of one workload's advisor calls under one set of settings. */
export class CallGroup {
  /** Every call, whatever its outcome. The rest is about the priced ones, unless it says otherwise. */
  readonly sums = new Sums();
  readonly ofSubagents = new Sums();
  /** By the length of a call's chain, and then by its number in it. */
  readonly chains: Sums[][] = [];
  readonly outputs = new Map<Tariff, Histogram>();
  readonly limits = new LimitSums();
  readonly callsPerConversation = new Histogram();
  /** How many calls were asked for in each turn in which max_uses refused one. */
  readonly turnsAtLimit = new Histogram();
  readonly counts = { inKnownConversation: 0, assumedGaps: 0, read: 0, hits5m: 0, hits1h: 0, clearingThinking: 0 };
  readonly activity = new Activity();
  /** It ran under the settings of today. */
  isCurrent = true;
  latest: { at: number; options: AdvisorOptions | undefined } = { at: -1, options: undefined };

  constructor(
    readonly workload: WorkloadId,
    readonly settings: CallSettings,
  ) {}

  add(call: Call) {
    const { counts } = this;
    const { labels } = call;
    this.sums.add(call);
    this.activity.add(call.at);
    if ((call.at ?? 0) >= this.latest.at) this.latest = { at: call.at ?? 0, options: labels.options };
    if (!isPriced(call)) return;
    if (labels.subagent) this.ofSubagents.add(call);
    const length = Math.min(call.chainLength, LONGEST_CHAIN_SHOWN);
    this.chains[length] ??= [];
    sumsAt(this.chains[length], Math.min(call.numberInChain, LONGEST_CHAIN_SHOWN + 1)).add(call);
    getOrCreate(this.outputs, call.tariff, () => new Histogram()).add(call.tokens.output);
    if (call.conversation.known) counts.inKnownConversation++;
    if (call.previous && gapBefore(call) === null) counts.assumedGaps++;
    if (call.tokens.cache_read > 0) counts.read++;
    if (call.read5m > 0) counts.hits5m++;
    if (call.read1h > 0) counts.hits1h++;
    const clearsByDefault = this.workload.executor === "claude-haiku-4-5" && labels.thinking && !labels.clearThinking;
    if (labels.clearThinking === "some" || clearsByDefault) counts.clearingThinking++;
  }

  /** A conversation belongs to the group of its last call. */
  addConversation(calls: Call[]) {
    const priced = calls.filter(isPriced).length;
    if (priced > 0) this.callsPerConversation.add(priced);
    if (!calls.some(wasRefused)) return;
    for (const turn of groupBy(calls, (call) => call.turn).values())
      if (turn.some(wasRefused)) this.turnsAtLimit.add(turn.length);
  }
}

const wasRefused = (call: Call) => call.kind.errorCode === "max_uses_exceeded";

export const allCalls = (groups: CallGroup[]) => Sums.of(groups.map((group) => group.sums));

export const pricedCalls = (groups: CallGroup[]) => allCalls(groups).priced();

export const countIn = (groups: CallGroup[], what: keyof CallGroup["counts"]) =>
  sumOf(groups, (group) => group.counts[what]);
