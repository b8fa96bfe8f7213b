import { DAY_MS } from "@/lib/calendar";
import { getOrCreate, groupBy } from "@/lib/collections";
import { Activity } from "./activity";
import { CallGroup } from "./call-group";
import { type Call, isPriced, type Pass } from "./conversation";
import { Histogram } from "./histogram";
import type { LimitSums } from "./limit-sums";
import { PassGroup } from "./pass-group";
import { type CallSettings, isSameSettings, offeredSettings, settingsOf } from "./settings";
import type { Caching } from "./sums";
import { findOrAdd, type WorkloadId } from "./workload";

/** What is known of a workload once its conversations have been seen. */
export class WorkloadSums {
  readonly calls: CallGroup[] = [];
  readonly passes: PassGroup[] = [];
  /** Each conversation counts as one use. */
  readonly activity = new Activity();
  offeredConversations = 0;
  /** Which response made the first call, in the conversations that offered the advisor and consulted it. */
  readonly firstCallTurns = new Histogram();
  /** The conversations in which caching was switched, by the settings that they used. */
  readonly switched = new Map<string, { settings: Caching[]; conversations: number }>();
  /** The conversations of one finished request, by their UTC hour. */
  readonly loneRequestHours = new Histogram();
  /** Another workload has taken its place. */
  isReplaced = false;

  constructor(readonly id: WorkloadId) {}

  /** Takes its part of one conversation, and notes where each priced call's limits are summed. */
  addCalls(calls: Call[], limitsOf: Map<Call, LimitSums>): CallSettings | undefined {
    let last: CallGroup | undefined;
    for (const call of calls) {
      const settings = settingsOf(call);
      last = findOrAdd(
        this.calls,
        (known) => isSameSettings(known.settings, settings),
        () => new CallGroup(this.id, settings),
      );
      last.add(call);
      if (isPriced(call)) limitsOf.set(call, last.limits);
    }
    last?.addConversation(calls);
    if (calls.length > 1) this.noteSwitchedCaching(calls);
    return last?.settings;
  }

  addPasses(passes: [Pass, ...Pass[]], calledUnder: CallSettings | undefined, consulted: string | undefined) {
    const [{ conversation, labels, time }] = passes;
    const tool = calledUnder ?? offeredSettings(labels);
    this.activity.add(time);
    if (conversation.isLoneRequest && time) this.loneRequestHours.add(Math.floor((24 * (time % DAY_MS)) / DAY_MS));
    for (const [{ ttl, breaks }, thread] of groupBy(passes, (pass) => pass.chain)) {
      const agent = thread[0].labels.subagent && this.id.team.source === "claude_code" ? "subagent" : "main";
      findOrAdd(
        this.passes,
        ({ traits: known }) =>
          known.ttl === ttl &&
          known.breaks === breaks &&
          known.agent === agent &&
          known.consulted === consulted &&
          (known.tool && tool ? isSameSettings(known.tool, tool) : known.tool === tool),
        () => new PassGroup(this.id, { agent, ttl, breaks, tool, consulted }),
      ).addThread(thread);
    }
    if (!passes.some((pass) => pass.labels.offered)) return;
    this.offeredConversations++;
    if (conversation.calls[0]) this.firstCallTurns.add(conversation.calls[0].responseNumber);
  }

  private noteSwitchedCaching(calls: Call[]) {
    const used = calls.filter((call) => call.labels.options).map((call) => call.labels.options?.caching ?? "off");
    if (used.every((setting) => setting === used[0])) return;
    const settings = [...new Set(used)].sort();
    getOrCreate(this.switched, settings.join(), () => ({ settings, conversations: 0 })).conversations++;
  }
}
