import type { Owner } from "@/lib/analysis/replay";
import { timeValue } from "@/lib/calendar";
import { ascending, getOrCreate } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import { dimensionName } from "@/lib/format";
import { dimensionOf } from "@/lib/usage/dimensions";
import { usdOrNull } from "@/lib/usage/pricing/money";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { UsageRow } from "@/lib/usage/row";
import type { ScoredConversation } from "@/lib/usage/score";
import type { TeamFinder } from "@/lib/usage/teams";
import { type ArmAbout, groupsOf, isOnFrontier, MOST_TEAMS, type ShownArm } from "./arms";
import {
  type Attempt,
  attemptOf,
  mainRow,
  type Offer,
  offerName,
  offerOf,
  ownerOfAttempt,
  valueUnder,
} from "./attempt";
import { missingBaselines, type ScoredSetup } from "./baselines";
import { describeArm, describeDifference } from "./figures";
import { type Comparison, costOfExtraSuccess, findingsOn, sentenceOnLoneArm } from "./findings";
import { judge } from "./statistics";
import { Trial } from "./trial";

/** Every pair of arms is tested, and more arms than this leave no test any power. */
const MOST_ARMS = 100;
const FINDINGS_IN_VERDICT = 3;

const OPPOSITE = { better: "worse", worse: "better", cannot_tell: "cannot_tell" } as const;

const teamsOf = ({ about }: ShownArm) => (about.teams.size > MOST_TEAMS ? [] : [...about.teams.keys()].sort());

/** Folds scored conversations, in order of task, and then the unscored ones, into arms. */
export class Experiment {
  private readonly trial = new Trial<ArmAbout>();
  private readonly setups = new Map<string, ScoredSetup>();
  private readonly teams = new Map<string, Owner>();

  /** Without `by`, an arm is a setup as it was offered. */
  constructor(
    private readonly book: PriceBook,
    private readonly teamOf: TeamFinder,
    private readonly by: string | undefined,
    private readonly tz: string,
    /** A sender lost responses, which could be any conversation's. */
    private readonly hasLoss = false,
  ) {}

  add(conversation: ScoredConversation) {
    const attempt = attemptOf(conversation, this.book);
    if (attempt.parts[0]?.row.kind.lost) return;
    attempt.isIncomplete ||= this.hasLoss;
    const offer = offerOf(attempt, this.book);
    const setup = JSON.stringify(offer);
    const value = this.by ? this.valueOf(this.by, conversation.name, attempt, offer) : setup;
    const known = this.trial.find(value);
    if (!conversation.score) {
      if (known) known.unscored++;
      return;
    }
    if (!known && this.trial.size === MOST_ARMS)
      throw new LedgerError(
        "refused",
        `These scores fall into more than ${MOST_ARMS} arms. Add a filter, or take the arms from another dimension.`,
      );
    const about = known?.about ?? { value, offer: this.by ? null : offer, teams: new Map() };
    this.trial.add(value, about, attempt, conversation.score);

    const owner = ownerOfAttempt(attempt, this.teamOf);
    if (about.teams.size <= MOST_TEAMS) about.teams.set(owner.name, owner);
    if (this.teams.size <= MOST_TEAMS) this.teams.set(owner.name, owner);
    if (this.setups.has(setup) || this.setups.size < MOST_ARMS) {
      const seen = getOrCreate(this.setups, setup, () => ({ offer, owner, consulted: false }));
      seen.consulted ||= attempt.calls > 0;
    }
  }

  /** No value may follow from whether the conversation consulted, so the advisor is the one that was offered. */
  private valueOf(by: string, name: string, attempt: Attempt, offer: Offer): string | null {
    const dimension = dimensionOf(by);
    if (by === "advisor_model") return offer.advisor && (offer.advisor.model ?? "an advisor");
    if (dimension.on === "conversation") return name;
    const valueOfRow = (row: UsageRow) => {
      if (dimension.on === "time") return row.time === null ? null : timeValue(row.time, dimension.grain, this.tz);
      const value = valueUnder(this.teamOf, row, by);
      return dimension.isModel ? this.book.canonical(value) : value;
    };
    const row = mainRow(attempt, valueOfRow);
    return row ? valueOfRow(row) : null;
  }

  private readonly keyOf = ({ about, consulted }: ShownArm) =>
    about.offer ? offerName(about.offer, consulted > 0) : about.value;

  private readonly nameOf = (arm: ShownArm) => this.keyOf(arm) ?? `no ${dimensionName(this.by as string)}`;

  result() {
    const { keyOf, nameOf } = this;
    const arms = this.trial.arms.sort(
      (a, b) =>
        Number(a.cost === null) - Number(b.cost === null) ||
        ascending(a.costPerTask ?? 0n, b.costPerTask ?? 0n) ||
        ascending(nameOf(a), nameOf(b)),
    );
    const groups = this.by ? [arms] : groupsOf(arms);
    // Each arm is set against the cheaper ones, since the question is what its extra cost buys.
    const comparisons = judge(
      groups.flatMap((group) =>
        group.flatMap((arm, index) => group.slice(0, index).map((against) => this.trial.contrast(arm, against))),
      ),
    );
    const compare = (arm: ShownArm, against: ShownArm): Comparison => {
      const found = comparisons.find((one) => [arm, against].every((side) => side === one.arm || side === one.against));
      const { verdict, corrected, moreTasks } = found as Comparison;
      const isReversed = found?.arm !== arm;
      return {
        ...this.trial.contrast(arm, against),
        corrected,
        moreTasks,
        verdict: isReversed ? OPPOSITE[verdict] : verdict,
      };
    };
    const findings = groups.flatMap((group) => findingsOn(group, compare, nameOf));
    const [lone] = arms;
    return {
      verdict:
        findings.length > 1
          ? findings
              .slice(0, FINDINGS_IN_VERDICT)
              .map(({ comparison, text }) => `${nameOf(comparison.arm)}: ${text}`)
              .join(" ")
          : (findings[0]?.text ?? (lone ? sentenceOnLoneArm(lone, nameOf(lone)) : null)),
      findings: findings.map(({ comparison: { arm, against, verdict }, text }) => ({
        arm: keyOf(arm),
        against: keyOf(against),
        teams: teamsOf(arm),
        verdict,
        text,
      })),
      arms: groups.flatMap((group, index) =>
        group.map((arm) => ({
          arm: keyOf(arm),
          ...describeArm(arm),
          /** Arms are compared within their group. */
          group: index + 1,
          teams: teamsOf(arm),
          on_frontier: isOnFrontier(arm, group),
          filter: this.filterOf(arm),
        })),
      ),
      comparisons: comparisons.map((one) => ({
        arm: keyOf(one.arm),
        against: keyOf(one.against),
        ...describeComparison(one),
      })),
      missing_baselines: missingBaselines(
        this.by
          ? [[...this.setups.values()]]
          : groups.map((group) => group.flatMap(({ about }) => this.setups.get(about.value as string) ?? [])),
      ),
      teams:
        this.teams.size > MOST_TEAMS
          ? []
          : [...this.teams.values()]
              .map(({ name, filter }) => ({ team: name, filter }))
              .sort((a, b) => ascending(a.team, b.team)),
      cautions: this.cautionsOn(arms, comparisons),
    };
  }

  /** Selects the arm's conversations. No filter tells the advisor's options apart, so it may select more. */
  private filterOf({ about: { offer, value, teams }, consulted }: ShownArm): string[] {
    if (!offer) return [`${this.by}=${value ?? ""}`];
    const advisor = offer.advisor ? offer.advisor.model : consulted > 0 ? null : "";
    const [team] = teams.values();
    return [
      ...(team && teams.size === 1 ? team.filter : []),
      `executor_model=${offer.executor ?? ""}`,
      `effort=${offer.effort ?? ""}`,
      ...(advisor === null ? [] : [`advisor_model=${advisor}`]),
    ];
  }

  private cautionsOn(arms: ShownArm[], judged: Comparison[]): string[] {
    const goesByOffer = !this.by || this.by === "advisor_model";
    const hidesOffer = [...this.setups.values()].some(({ offer, consulted }) => !offer.advisor && consulted);
    return [
      goesByOffer &&
        hidesOffer &&
        "Some logs do not show whether the advisor was offered, so those arms go by executor and effort alone. Log the request, or import each arm with a tag such as --tag arm=advised and take the arms from tag:arm.",
      judged.some(({ isPaired }) => !isPaired) &&
        "Some arms are not known to have run the same tasks. Unless tasks were assigned at random, they may differ for other reasons. Give each score a task to compare like with like.",
      arms.some(({ incomplete }) => incomplete > 0) &&
        "Some scored conversations have a cost that the logs show only in part, or that has no price, so the costs of their arms are too low.",
    ].filter((line) => line !== false);
  }
}

function describeComparison(comparison: Comparison) {
  return {
    ...describeDifference(comparison),
    extra_cost_per_task_usd: usdOrNull(comparison.extraCost),
    cost_per_extra_success_usd: usdOrNull(costOfExtraSuccess(comparison)),
  };
}
