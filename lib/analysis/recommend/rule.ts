import type { Basis, Tuning } from "@/lib/analysis/simulate/basis";
import { type ToolSettings, toolDefinition } from "@/lib/analysis/simulate/tool-definition";
import type { Money } from "@/lib/usage/pricing/money";
import type { Outcome, Source } from "@/lib/usage/row";
import type { Workload } from "./workloads";

/** With fewer priced calls, or executor passes, than this, a pattern is as likely chance. */
export const MIN_CALLS = 10;

/** A saving under a twentieth of the cost is not worth a change. */
export const isWorthwhile = (saving: Money, cost: Money) => saving > 0n && saving * 20n >= cost;

export type Simulator = "cache" | "caching" | "cap" | "uses" | "models";

export type SettingValue = string | number | boolean | null;

export interface Finding {
  kind: string;
  title: string;
  evidence: string;
  /** What to set, where one setting does it. Null stands for not set. */
  setting?: { name: string; from: SettingValue; to: SettingValue };
  /** How many calls, passes or conversations the evidence rests on. */
  observations: number;
  /** The calls to show as evidence, where they are not all of the workload's. */
  outcome?: Outcome;
  /** The traffic that the saving is worked out on, with the changes that come before this one. */
  basis: Basis;
  /** For the period. Negative where the change costs money. */
  saving?: [low: Money, high: Money];
  /** The simulator that finds this saving on the same basis, and its options. */
  simulator?: [Simulator, Record<string, string | number | boolean>];
  /** What a free win changes for the findings that come after it. */
  tuning?: Tuning;
  /** The saving rests on a guess about the traffic, however much of it there is. */
  isUncertain?: boolean;
  /** So many calls fail that it comes before any saving. */
  isUrgent?: boolean;
  risk: string;
  change: Change;
}

export interface Change {
  where: string;
  text: string;
  /** The text as data, where several changes go into one file. */
  json?: object;
}

export interface Rule {
  /** A fault loses advice, a free win leaves the answers as they are, and a trade-off may change them. */
  type: "fault" | "free_win" | "trade_off";
  /** The sources that have the setting which the rule would change. */
  sources: Source[];
  /** What a workload must have enough of. */
  needs?: "calls" | "passes";
  check(workload: Workload): Finding | undefined;
}

export const jsonChange = (where: string, json: object): Change => ({
  where,
  text: JSON.stringify(json, null, 2),
  json,
});

export const CLAUDE_CODE_SETTINGS = "Claude Code's settings.json";

export function changedTool(workload: Workload, settings: Partial<ToolSettings>): Change {
  return { where: "The advisor tool, for new conversations", text: toolDefinition({ ...workload.tool, ...settings }) };
}
