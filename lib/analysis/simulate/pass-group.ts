import { Activity } from "./activity";
import type { Pass } from "./conversation";
import { isPriced } from "./conversation";
import type { CallSettings } from "./settings";
import { type Caching, Sums } from "./sums";
import type { WorkloadId } from "./workload";

export type Agent = "main" | "subagent";

export interface PassTraits {
  /** Only Claude Code sets its subagents apart. */
  agent: Agent;
  ttl: Caching | undefined;
  /** Whether their threads' prefixes changed. */
  breaks: boolean | undefined;
  /** The advisor settings that their conversation ran under, where the log shows them. */
  tool: CallSettings | undefined;
  /** The model that their conversation consulted, if it did. */
  consulted: string | undefined;
}

/** All that the simulators and the rules need of one workload's passes that ran alike. */
export class PassGroup {
  /** Those that carried advice back to the executor, and the others. */
  readonly afterAdvice = new Sums();
  readonly others = new Sums();
  /** Each thread counts as one use. */
  readonly activity = new Activity();
  readonly counts = { passes: 0, inKnownConversation: 0, chained: 0, foretold: 0 };
  /** It ran under the executor's settings of today, and under the advisor's. */
  isCurrent = true;
  hasCurrentTool = true;

  constructor(
    readonly workload: WorkloadId,
    readonly traits: PassTraits,
  ) {}

  get sums(): Sums {
    return Sums.of([this.afterAdvice, this.others]);
  }

  addThread(passes: [Pass, ...Pass[]]) {
    const { counts } = this;
    this.activity.add(passes[0].time);
    for (const pass of passes) {
      (pass.followsAdvice ? this.afterAdvice : this.others).add(pass);
      if (!pass.tariff.isExecutorPass || !isPriced(pass)) continue;
      counts.passes++;
      if (pass.conversation.known) counts.inKnownConversation++;
      if (pass.isChained) counts.chained++;
      if (pass.wasForetold) counts.foretold++;
    }
  }
}
