import type { Group, Range, Scenario, Workload } from "@/lib/analysis/replay";
import type { Money } from "@/lib/usage/pricing/money";
import type { Source } from "@/lib/usage/row";

/** With fewer priced calls, or executor passes, than this, a pattern is as likely chance. */
export const MIN_REQUESTS = 10;

export type SettingValue = string | number | boolean | null;

/** What to copy, and where it goes. Lines that go into one place are given as data, so that they can be merged. */
export type Change = { where: string } & ({ text: string } | { json: object });

/** What a rule found. Its dollars are not its own business: the plan gets them from the replay. */
export interface Finding {
  kind: string;
  title: string;
  evidence: string;
  risk: string;
  /** How many calls, passes or conversations the evidence rests on. */
  observations: number;
  /** The settings to try, with the one that names the step first. */
  settings?: Scenario;
  /** The current value of the first of `settings`. Null stands for not set. */
  from?: SettingValue;
  /** For a step whose change is not that of its settings, or which the replay cannot price. */
  change?: Change;
  saving?: Range;
  /** The filters of the Advice page that give exactly the calls in the evidence. */
  calls?: { outcome: string; error_code?: string };
  /** The report that shows the evidence, where that is not the list of calls. */
  report?: "context" | "patterns" | "cache";
  /** The saving rests on a guess about the traffic, however much of it there is. */
  isUncertain?: boolean;
  /** So many calls fail that it comes before any saving. */
  isUrgent?: boolean;
}

/** A workload as a rule sees it. */
export interface Subject extends Workload {
  calls: Group[];
  passes: Group[];
  /** The sure free wins before this rule, which are taken as made. */
  base: Scenario;
}

export interface Rule {
  /** A fault loses advice, a free win leaves the answers as they are, and a trade-off may change them. */
  type: "fault" | "free_win" | "trade_off";
  /** A free win that may not suit the workload at all. It stands apart, and nothing is replayed on top of it. */
  isGuess?: true;
  /** The sources that have the setting which the rule would change. */
  sources: readonly Source[];
  find(subject: Subject): Finding | Finding[] | undefined;
}

/** What the scores say of a trade-off. */
export interface Scored {
  result: "better" | "held" | "worse" | "cannot_tell" | "unscored";
  text: string;
  scoreName: string | null;
}

export type TradeOffScorer = (workload: Workload, finding: Finding) => Scored | undefined;

/** Only an open step is recommended, and only an open free win counts in the headline. */
export type State = "open" | "done" | "too_small" | "set_aside" | "ruled_out";

export interface Step extends Finding, Pick<Rule, "type" | "isGuess"> {
  id: string;
  workload: Workload;
  base: Scenario;
  state: State;
  /** Undefined where the workload has no monthly figure. */
  monthly?: Range;
  scored?: Scored;
}

/** The setting that names a step, and its new value. */
export const settingOf = ({ settings = {} }: Finding) =>
  Object.entries(settings)[0] as [name: keyof Scenario, to: SettingValue] | undefined;

/** A saving under a twentieth of the cost is not worth a change. */
export const isWorthwhile = (saving: Money, cost: Money) => saving > 0n && saving * 20n >= cost;
