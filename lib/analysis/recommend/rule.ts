import { type ToolSettings, toolDefinition } from "@/lib/analysis/simulate/tool-definition";
import type { Money } from "@/lib/usage/pricing/money";
import type { Outcome, Source } from "@/lib/usage/row";
import type { Workload } from "./workloads";

/** With fewer priced calls than this, a pattern is as likely chance. */
export const MIN_CALLS = 10;

/** A saving under a twentieth of the cost is not worth a change. */
export const isWorthwhile = (saving: Money, cost: Money) => saving > 0n && saving * 20n >= cost;

export interface Finding {
  kind: string;
  title: string;
  evidence: string;
  /** How many calls, or conversations, the evidence rests on. */
  observations: number;
  /** The calls to show as evidence, where they are not all of the workload's. */
  outcome?: Outcome;
  /** For the period. Negative where the change costs money. */
  saving?: [low: Money, high: Money];
  /** The saving rests on a published figure or on a judgement of quality, however many calls there are. */
  isUncertain?: boolean;
  risk: string;
  change: Change;
}

export interface Change {
  where: string;
  text: string;
}

export interface Rule {
  /** The sources that have the setting which the rule would change. */
  sources: Source[];
  /** Set by a rule that is about the lack of calls. */
  needsNoCalls?: true;
  check(workload: Workload): Finding | undefined;
}

export function changedTool(workload: Workload, settings: Partial<ToolSettings>): Change {
  return { where: "The advisor tool, for new conversations", text: toolDefinition({ ...workload.tool, ...settings }) };
}
